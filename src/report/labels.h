/* The names by which people see a study's cases and entries. */
#ifndef GB_REPORT_LABELS_H
#define GB_REPORT_LABELS_H

#include "report/study.h"

/* "kmeans/n=1024/d=4" becomes "kmeans: n=1024, d=4". The caller frees it. */
char *gb_case_title(const char *name);

/* Its title without its algorithm's name. */
const char *gb_case_heading(const gb_study_case *problem);

/* The device's label without its id: "H100 80GB HBM3", or "". */
const char *gb_device_model(const gb_entry *entry);

/* The entry's label, without its run. */
const char *gb_runless_entry_label(const gb_entry *entry, gb_list *memory);

/* Sets the variant's labels, the label and the full name of each entry. */
void gb_label_entries(const gb_study_case *problem, gb_list *memory);

#endif
