/* Writes XML and HTML. */
#ifndef GB_FORMAT_MARKUP_H
#define GB_FORMAT_MARKUP_H

#include <stdio.h>

#include <gpubench/status.h>

/* The format is markup, and knows only %%, %zu and %s, whose text is escaped. NULL counts as "". */
void gb_markup(FILE *out, const char *format, ...) GB_PRINTF(2, 3);

#endif
