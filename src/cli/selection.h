/* The options that select cases, shared by the commands that take a suite. */
#ifndef GB_CLI_SELECTION_H
#define GB_CLI_SELECTION_H

/* Rows of a poptOption table that store into a gb_choice and a list of paths. */
#define GB_CHOICE_OPTIONS(choice, plugins)                                                          \
    {"plugin", 0, POPT_ARG_ARGV, plugins, 0, "add the algorithms and variants of this library",     \
     "FILE"},                                                                                       \
        {"suite",           0, POPT_ARG_STRING,                                                     \
         &(choice)->suites, 0, "shipped suites or INI files, or all",                               \
         "NAME|FILE,..."},                                                                          \
        {"size",                                                                                    \
         0,                                                                                         \
         POPT_ARG_STRING,                                                                           \
         &(choice)->size,                                                                           \
         0,                                                                                         \
         "which of a suite's cases (default: default)",                                             \
         "smoke|default|full"},                                                                     \
        {"case", 0, POPT_ARG_STRING, &(choice)->case_glob, 0, "only the cases whose names match",   \
         "GLOB"},                                                                                   \
        {"variant", 0, POPT_ARG_STRING, &(choice)->variants, 0, "only these variants", "NAME,..."}, \
        {"set",           0, POPT_ARG_ARGV,                                                         \
         &(choice)->sets, 0, "set a parameter or setting; a comma list sweeps it",                  \
         "KEY=VALUE"},                                                                              \
    {                                                                                               \
        "input", 0, POPT_ARG_STRING, &(choice)->input, 0,                                           \
            "replace the suite's cases by one on this file", "FILE"                                 \
    }

#endif
