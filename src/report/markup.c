#include "report/markup.h"

#include <stdarg.h>
#include <string.h>

#include "report/escape.h"

void gb_markup(FILE *out, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    for (const char *at = format; *at; at++) {
        if (*at != '%') {
            fputc(*at, out);
        } else if (*++at == 's') {
            const char *text = va_arg(arguments, const char *);
            gb_print_escaped(text ? text : "", gb_escape_xml, out);
        } else if (strncmp(at, "zu", 2) == 0) {
            fprintf(out, "%zu", va_arg(arguments, size_t));
            at++;
        } else {
            fputc(*at, out);
        }
    }
    va_end(arguments);
}
