/* The options with which a command chooses among stored results, and their plots. */
#ifndef GB_CLI_FILTERS_H
#define GB_CLI_FILTERS_H

#include <popt.h>

#include "results/selector.h"

/* Their values go to *filters, which is a gb_selector in static storage. */
// clang-format off
#define GB_FILTER_OPTIONS(filters) \
    {"case", 0, POPT_ARG_STRING, &(filters)->case_glob, 0, \
     "only the cases whose names match", "GLOB"}, \
    {"variant", 0, POPT_ARG_STRING, &(filters)->variants, 0, "only these variants", "NAME,..."}, \
    {"device", 0, POPT_ARG_STRING, &(filters)->devices, 0, \
     "only these devices: cpu, opencl, opencl:0, opencl:pocl", "NAME,..."}

/* The same for *wanted, which is a gb_chart_options. */
#define GB_CHART_OPTIONS(wanted) \
    {"kind", 0, POPT_ARG_STRING, &(wanted)->kinds, 0, \
     "only these plots: time, speedup, scaling, stages, iterations, timeline, convergence, " \
     "error, tradeoff, roofline, compare, history", "KIND,..."}, \
    {"x", 0, POPT_ARG_STRING, &(wanted)->x, 0, \
     "the parameter or setting over which to plot scaling, or threads", "NAME"}, \
    {"baseline", 0, POPT_ARG_STRING, &(wanted)->baseline, 0, \
     "what speed-ups are over: VARIANT, DEVICE or VARIANT@DEVICE (default: reference)", "NAME"}, \
    {"error", 0, POPT_ARG_STRING, &(wanted)->error, 0, \
     "relative (default), absolute, ulps, or bound for the share of the bound", "WHICH"}
// clang-format on

#endif
