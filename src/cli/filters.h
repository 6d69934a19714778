/* The options with which a command chooses among stored results. */
#ifndef GB_CLI_FILTERS_H
#define GB_CLI_FILTERS_H

#include <popt.h>

#include "report/selection.h"

/* Their values go to *filters, which is a gb_selection in static storage. */
// clang-format off
#define GB_FILTER_OPTIONS(filters) \
    {"case", 0, POPT_ARG_STRING, &(filters)->case_glob, 0, \
     "only the cases whose names match", "GLOB"}, \
    {"variant", 0, POPT_ARG_STRING, &(filters)->variants, 0, "only these variants", "NAME,..."}, \
    {"device", 0, POPT_ARG_STRING, &(filters)->devices, 0, \
     "only these devices: cpu, opencl, opencl:0, opencl:pocl", "NAME,..."}
// clang-format on

#endif
