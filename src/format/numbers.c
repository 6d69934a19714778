#include "format/format.h"

#include <math.h>
#include <string.h>

static int decimals_for_three_digits(double value) {
    return value < 0.9995 ? 3 : value < 9.995 ? 2 : value < 99.95;
}

static const char *const time_units[] = {"ns", "µs", "ms", "s"};

static int time_unit(double nanoseconds) {
    int unit = 0;
    while (unit < 3 && nanoseconds >= 999.5 * pow(1000, unit))
        unit++;
    return unit;
}

gb_short_text gb_time_text(double nanoseconds) {
    int unit = time_unit(nanoseconds);
    double value = nanoseconds / pow(1000, unit);
    return gb_format_short(
        "%.*f %s", unit == 0 && value == floor(value) ? 0 : decimals_for_three_digits(value), value,
        time_units[unit]);
}

gb_short_text gb_time_in_unit_of(double nanoseconds, double largest) {
    int unit = time_unit(largest);
    return nanoseconds == 0
               ? gb_format_short("0")
               : gb_format_short("%g %s", nanoseconds / pow(1000, unit), time_units[unit]);
}

static gb_short_text power_text(const char *base, int exponent) {
    static const char *const digits[] = {"⁰", "¹", "²", "³", "⁴", "⁵", "⁶", "⁷", "⁸", "⁹"};
    gb_short_text result = gb_format_short("%s", base), plain = gb_format_short("%d", exponent);
    for (const char *at = plain.text; *at; at++)
        gb_append_text(result.text, sizeof result.text, "%s", *at == '-' ? "⁻" : digits[*at - '0']);
    return result;
}

gb_short_text gb_number_text(double value) {
    if (value == 0 || (fabs(value) > 0.00099 && fabs(value) < 999999.5))
        return gb_format_short("%g", value);
    int exponent = (int)floor(log10(fabs(value)) + 1e-9);
    gb_short_text factor = gb_format_short("%g×10", value / pow(10, exponent));
    return power_text(strcmp(factor.text, "1×10") == 0 ? "10" : factor.text, exponent);
}

gb_short_text gb_count_text(double value) {
    int exponent = 0;
    if (value >= 1 << 13 && frexp(value, &exponent) == 0.5)
        return power_text("2", exponent - 1);
    return value == floor(value) && fabs(value) < 1e15 && fmod(value, 1e4) != 0
               ? gb_format_short("%.0f", value)
               : gb_number_text(value);
}

gb_short_text gb_rate_text(double rate) {
    return gb_format_short(rate < 99.95 ? "%#.3g" : "%.0f", rate);
}

gb_short_text gb_ratio_text(double ratio) {
    return ratio < 0.1 ? gb_format_short("%.2g×", ratio)
                       : gb_format_short("%.*f×", decimals_for_three_digits(fmax(ratio, 1)), ratio);
}

gb_short_text gb_change_text(double ratio) {
    if (ratio < 0.1 || ratio > 10)
        return gb_ratio_text(ratio);
    double percent = 100 * fabs(ratio - 1);
    return gb_format_short("%s%.*f%%", ratio < 1 ? "−" : "+", percent < 9.95, percent);
}

gb_short_text gb_interval_text(gb_time time) {
    double side = fmax(time.median - time.low, time.high - time.median);
    double percent = 100 * side / time.median;
    return side > 0 ? gb_format_short("±%.*f%%", percent < 9.95, percent)
                    : gb_format_short("%s", "");
}

gb_short_text gb_percent_text(double ratio) {
    gb_short_text change = {""};
    if (ratio > 20)
        gb_copy_text(change.text, sizeof change.text, "over 20x");
    else if (!isnan(ratio))
        gb_append_text(change.text, sizeof change.text, "%+.*f%%", fabs(ratio - 1) < 0.0995 ? 2 : 1,
                       fabs(ratio - 1) < 5e-5 ? 0 : 100 * (ratio - 1));
    return change;
}
