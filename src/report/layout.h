/* Tables for people. Others reach these through gb_table_print. */
#ifndef GB_REPORT_LAYOUT_H
#define GB_REPORT_LAYOUT_H

#include "report/table.h"

void gb_layout_terminal(const gb_table *table, FILE *out);
void gb_layout_markdown(const gb_table *table, FILE *out);

#endif
