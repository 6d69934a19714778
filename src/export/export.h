/* One run in a format that another tool reads. */
#ifndef GB_EXPORT_EXPORT_H
#define GB_EXPORT_EXPORT_H

#include "results/records.h"

typedef struct {
    const char *format;
    const char *value; /* as gb_study_use_quantity takes it */
    int has_datapoints;
    gb_selector selector;
    const char *path; /* NULL for the standard output */
} gb_export_request;

/* Refuses what does not go with the format. An artifact is for gb_write_artifact. */
gb_status gb_check_export(const gb_export_request *request, bool *is_artifact);

gb_status gb_export(const char *database, const char *run, const gb_export_request *request);

#endif
