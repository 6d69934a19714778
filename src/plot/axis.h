/* An axis: what it must show, and then its range and tics on a given length. */
#ifndef GB_PLOT_AXIS_H
#define GB_PLOT_AXIS_H

#include <stdbool.h>
#include <stddef.h>

typedef enum {
    GB_UNIT_NUMBER,
    GB_UNIT_WHOLE,
    GB_UNIT_TIME, /* nanoseconds */
    GB_UNIT_RATIO,
    GB_UNIT_CHANGE, /* a ratio, shown as a gain or loss in percent */
    GB_UNIT_PERCENT,
} gb_unit;

typedef struct {
    double value;
    char text[48];
} gb_tic;

typedef struct {
    gb_unit unit;
    bool is_log;
    bool from_zero;     /* of a linear axis */
    bool is_tight;      /* it ends at the data */
    const gb_tic *tics; /* if given, it shows those of these that fit */
    size_t tic_count;

    bool has_values, has_zero; /* a log axis keeps a place apart for zero */
    double least, most;
} gb_axis;

/* Ignores what is not finite. */
void gb_axis_include(gb_axis *axis, double value);
void gb_axis_merge(gb_axis *axis, const gb_axis *other);

enum { GB_MOST_TICS = 16 };

typedef struct {
    bool is_log;
    double start, end;
    double zero, gap; /* where a log axis draws 0, and the break above that; or else 0 */
    gb_tic tics[GB_MOST_TICS];
    int tic_count;
} gb_scale;

/* Tic labels never touch, and reach at most GB_TIC_OVERHANG ems beyond the ends. */
#define GB_TIC_OVERHANG 1.5
gb_scale gb_fit_axis(const gb_axis *axis, double length, double font, bool is_horizontal);

#endif
