/* What one file of another tool holds, in our terms. */
#ifndef GB_IMPORT_READINGS_H
#define GB_IMPORT_READINGS_H

#include <jansson.h>

#include <gpubench/status.h>

#include "results/records.h"

/* One repetition of one benchmark. It owns its name and command. */
typedef struct {
    char *name, *command;
    const char *tool, *variant;
    const char *executable; /* its path, or "" */
    gb_device_info device;
    gb_result result;
    const char *message; /* why it is not ok */
    double nanoseconds;
    double bytes, items; /* of an iteration, or NaN */
} gb_reading;

/* Both append gb_reading, which may point into the document. */
gb_status gb_read_google_benchmark(const json_t *document, gb_list *readings);
gb_status gb_read_nvbench(const json_t *document, gb_list *readings);

#endif
