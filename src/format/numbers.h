/* Numbers as they are typeset in plots and reports. */
#ifndef GB_FORMAT_NUMBERS_H
#define GB_FORMAT_NUMBERS_H

#include "base/text.h"

/* A median with its interval, in nanoseconds. An imported one need not be whole. */
typedef struct {
    double median, low, high;
} gb_time;

gb_short_text gb_time_text(double nanoseconds); /* "81.2 µs", always with three digits */
gb_short_text gb_time_in_unit_of(double nanoseconds, double largest); /* "0.25 ms" */
gb_short_text gb_number_text(double value);                           /* "0.25" or "2×10⁻⁷" */
gb_short_text gb_count_text(double value);                            /* "1000" or "2²⁰" */
gb_short_text gb_rate_text(double rate);      /* "0.00818", "83.5" or "63641" */
gb_short_text gb_ratio_text(double ratio);    /* "1.25×" or "1090×" */
gb_short_text gb_change_text(double ratio);   /* "+25%" or "−1.2%"; beyond tenfold, as a ratio */
gb_short_text gb_interval_text(gb_time time); /* its longer side: "±1.2%"; "" without one */

/* In plain ASCII, for terminals: "+5.2%", or "" for NaN. */
gb_short_text gb_percent_text(double ratio);

#endif
