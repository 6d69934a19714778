#include "format/markup.h"

#include <stdarg.h>
#include <string.h>

#include "format/escape.h"

void gb_markup(FILE *out, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    for (const char *at = format; *at; at++) {
        if (strncmp(at, "%s", 2) == 0) {
            const char *text = va_arg(arguments, const char *);
            gb_print_escaped(text ? text : "", gb_escape_xml, out);
            at++;
        } else if (strncmp(at, "%zu", 3) == 0) {
            fprintf(out, "%zu", va_arg(arguments, size_t));
            at += 2;
        } else {
            fputc(*at, out);
            at += strncmp(at, "%%", 2) == 0;
        }
    }
    va_end(arguments);
}
