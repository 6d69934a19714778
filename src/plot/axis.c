/* An axis: what it must show, and then its range and tics on a given length. */
#include <math.h>

#include "plot/figure.h"

/* Beyond these, the room around the values would overflow. */
#define SMALLEST 1e-150
#define LARGEST 1e150

static void include(gb_axis *axis, double value) {
    axis->has_zero |= axis->is_log && value <= 0 && isfinite(value);
    if (!isfinite(value) || (axis->is_log && value <= 0))
        return;
    value = copysign(fmin(fmax(fabs(value), axis->is_log ? SMALLEST : 0), LARGEST), value);
    axis->least = axis->has_values ? fmin(axis->least, value) : value;
    axis->most = axis->has_values ? fmax(axis->most, value) : value;
    axis->has_values = true;
}

void gb_axis_include(gb_axis *axis, double one, double other) {
    include(axis, one);
    include(axis, other);
}

void gb_axis_merge(gb_axis *axis, const gb_axis *other) {
    axis->has_zero |= other->group == axis->group && other->has_zero;
    if (other->group == axis->group && other->has_values)
        gb_axis_include(axis, other->least, other->most);
}

double gb_position(const gb_scale *scale, double value) {
    return scale->length *
           (scale->is_log ? (log(value) - log(scale->start)) / (log(scale->end) - log(scale->start))
                          : (value - scale->start) / (scale->end - scale->start));
}

typedef struct {
    const gb_axis *axis;
    double font;
    bool is_horizontal;
    double first; /* the least value that may have a tic, zero apart */
    gb_scale scale;
} fitting;

static void choose_log_range(fitting *fit) {
    const gb_axis *axis = fit->axis;
    double least = axis->has_values ? axis->least : 1, most = axis->has_values ? axis->most : 1;
    double decades = log10(most) - log10(least), room = 0.9 * fit->font / fit->scale.length;
    double narrowest = axis->unit == GB_UNIT_CHANGE ? 0.01 : axis->has_zero ? 1 : 0.25;
    double padding = fmax(decades * room, (narrowest - decades) / 2);
    fit->first = fit->scale.start = least / pow(10, padding);
    fit->scale.end = most * pow(10, padding);
    if (axis->has_zero) {
        decades += 2 * padding;
        fit->scale.zero = fit->first / pow(10, 3.5 * room * decades);
        fit->scale.gap = fit->first / pow(10, 1.6 * room * decades);
        fit->scale.start = fit->scale.zero / pow(10, 1.3 * room * decades);
    }
}

static void choose_linear_range(fitting *fit) {
    const gb_axis *axis = fit->axis;
    double least = axis->from_zero ? 0 : axis->least, most = axis->most;
    double padding = axis->is_tight ? 0 : (most - least) * 0.8 * fit->font / fit->scale.length;
    if (most - least < SMALLEST)
        padding = axis->unit == GB_UNIT_WHOLE || fabs(most) < SMALLEST ? 0.5 : 0.05 * fabs(most);
    /* Labels have six digits. */
    padding = fmax(padding, 2e-5 * fabs(most) - (most - least) / 2);
    fit->first = fit->scale.start = axis->from_zero ? 0 : least - padding;
    fit->scale.end = most + padding;
}

static double half_extent(const fitting *fit, gb_tic tic) {
    return fit->is_horizontal ? gb_text_pixels(tic.text, fit->font) / 2 : fit->font / 2;
}

/* False if it would crowd the tic before it. One that would stick out is passed over. */
static bool add_tic(fitting *fit, gb_tic tic) {
    gb_scale *scale = &fit->scale;
    double at = gb_position(scale, tic.value), half = half_extent(fit, tic);
    double overhang = GB_TIC_OVERHANG * fit->font;
    if (at - half < -overhang || at + half > scale->length + overhang)
        return true;
    if (scale->tic_count) {
        gb_tic last = scale->tics[scale->tic_count - 1];
        double gap = at - half - gb_position(scale, last.value) - half_extent(fit, last);
        if (scale->tic_count == GB_MOST_TICS || gap < 0.7 * fit->font)
            return false;
    }
    scale->tics[scale->tic_count++] = tic;
    return true;
}

static gb_tic tic_at(const fitting *fit, double value) {
    gb_unit unit = fit->axis->unit;
    if (unit == GB_UNIT_CHANGE)
        return (gb_tic){value, fabs(value - 1) < 1e-9 ? "0"
                                                      : gb_intern("%s%g%%", value < 1 ? "−" : "+",
                                                                  100 * fabs(value - 1))};
    if (unit == GB_UNIT_TIME)
        return (gb_tic){
            value,
            gb_intern("%s",
                      gb_time_in_unit_of(value, fit->scale.is_log ? value : fit->scale.end).text)};
    return (gb_tic){value, gb_intern("%s%s", gb_number_text(value).text,
                                     unit == GB_UNIT_RATIO     ? "×"
                                     : unit == GB_UNIT_PERCENT ? "%"
                                                               : "")};
}

static void clear_tics(fitting *fit) {
    fit->scale.tics[0] = (gb_tic){fit->scale.zero, "0"};
    fit->scale.tic_count = fit->scale.zero > 0;
}

/* About as many as a reader wants on this length. */
static bool are_few(const fitting *fit) {
    return fit->scale.tic_count <=
           fmax(4, fit->scale.length / (fit->is_horizontal ? 5.5 : 2) / fit->font);
}

static bool try_decades(fitting *fit, int steps, int stride) {
    clear_tics(fit);
    int first = (int)floor(log10(fit->first) / stride) * stride;
    for (int power = first; power <= log10(fit->scale.end); power += stride) {
        for (int step = 0; step < steps; step++) {
            double value = (const int[]){1, steps == 2 ? 3 : 2, 5}[step] * pow(10, power);
            if (value >= fit->first && value <= fit->scale.end && !add_tic(fit, tic_at(fit, value)))
                return false;
        }
    }
    return are_few(fit);
}

static bool try_step(fitting *fit, double step) {
    clear_tics(fit);
    double first = ceil(fit->first / step - 1e-9);
    /* Adding 0 turns -0 into 0. */
    for (int i = 0; (first + i) * step <= fit->scale.end + 1e-9 * step; i++)
        if (i > 2 * GB_MOST_TICS || !add_tic(fit, tic_at(fit, (first + i) * step + 0.0)))
            return false;
    return are_few(fit);
}

static void choose_even_tics(fitting *fit) {
    double step = pow(10, floor(log10((fit->scale.end - fit->first) / GB_MOST_TICS)));
    step = fmax(step, pow(10, floor(log10(fabs(fit->scale.end))) - 5));
    if (fit->axis->unit == GB_UNIT_WHOLE)
        step = fmax(step, 1);
    for (int i = 0; !try_step(fit, step); i++)
        step *= i % 3 == 1 ? 2.5 : 2;
}

static void choose_log_tics(fitting *fit) {
    if (fit->scale.end < 6 * fit->first)
        choose_even_tics(fit);
    if (fit->scale.tic_count >= 2 || try_decades(fit, 3, 1) ||
        (fit->scale.end < 300 * fit->first && try_decades(fit, 2, 1)))
        return;
    for (int stride = 1; !try_decades(fit, 1, stride);)
        stride++;
}

/* The roundest number near a share of the range. */
static double round_near(const fitting *fit, double share) {
    const gb_scale *scale = &fit->scale;
    double start = fit->first, end = scale->end;
    double value = scale->is_log ? exp(log(start) + share * (log(end) - log(start)))
                                 : start + share * (end - start);
    for (int digits = 0;; digits++) {
        double unit = pow(10, floor(log10(fabs(value) + SMALLEST)) - digits);
        double rounded = round(value / unit) * unit;
        if (digits == 5 ||
            fabs(gb_position(scale, rounded) - gb_position(scale, value)) < scale->length / 12)
            return fit->axis->unit == GB_UNIT_WHOLE ? round(rounded) + 0.0 : rounded;
    }
}

static bool try_given_tics(fitting *fit, size_t stride) {
    clear_tics(fit);
    for (size_t i = 0; i < fit->axis->tic_count; i += stride)
        if (!add_tic(fit, fit->axis->tics[i]))
            return false;
    return true;
}

gb_scale gb_fit_axis(const gb_axis *axis, double length, double font, bool is_horizontal) {
    fitting fit = {axis, font, is_horizontal, .scale = {.is_log = axis->is_log, .length = length}};
    (axis->is_log ? choose_log_range : choose_linear_range)(&fit);
    for (size_t stride = 1; !try_given_tics(&fit, stride);)
        stride++;
    if (axis->tic_count || !axis->has_values)
        return fit.scale;
    (axis->is_log ? choose_log_tics : choose_even_tics)(&fit);
    /* One tic gives no scale. */
    if (fit.scale.tic_count < 2 && axis->least < axis->most) {
        clear_tics(&fit);
        add_tic(&fit, tic_at(&fit, round_near(&fit, 0.15)));
        add_tic(&fit, tic_at(&fit, round_near(&fit, 0.85)));
    }
    return fit.scale;
}
