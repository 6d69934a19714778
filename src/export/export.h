/* One run in a format that another tool reads. */
#ifndef GB_EXPORT_EXPORT_H
#define GB_EXPORT_EXPORT_H

#include "results/selector.h"

typedef enum {
    GB_EXPORT_JSON,
    GB_EXPORT_CSV,
    GB_EXPORT_MARKDOWN,
    GB_EXPORT_LATEX,
    GB_EXPORT_JUNIT,
    /* These three cannot hold a result without a time, and leave it out. */
    GB_EXPORT_GBENCH,
    GB_EXPORT_GITHUB,
    GB_EXPORT_BENCHER,
    GB_EXPORT_ARTIFACT, /* for gb_write_artifact */
} gb_export_format;

typedef struct {
    gb_export_format format;
    bool has_datapoints;
    gb_selector selector;
    const char *path; /* NULL for the standard output */
} gb_export_request;

/* Sets the format, and refuses what does not go with it. */
gb_status gb_choose_export(const char *format_name, gb_export_request *request);

gb_status gb_export(const char *database, const char *run, const gb_export_request *request);

#endif
