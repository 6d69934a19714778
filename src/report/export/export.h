/* One run in a format that another tool reads. */
#ifndef GB_EXPORT_EXPORT_H
#define GB_EXPORT_EXPORT_H

#include <stdio.h>

#include "results/study.h"

typedef struct {
    const gb_study *study; /* of one run */
    bool has_datapoints;
    FILE *out;
} gb_export;

typedef gb_status gb_exporter(const gb_export *job);

gb_exporter gb_export_json, gb_export_csv, gb_export_markdown, gb_export_latex, gb_export_junit;

/* These cannot hold a result without a time, and leave it out. */
gb_exporter gb_export_gbench, gb_export_github, gb_export_bencher;

#endif
