/* Tables for people. Others reach these through gb_table_print. */
#ifndef GB_FORMAT_LAYOUT_H
#define GB_FORMAT_LAYOUT_H

#include "format/table.h"

void gb_layout_terminal(const gb_table *table, FILE *out);
void gb_layout_markdown(const gb_table *table, FILE *out);

#endif
