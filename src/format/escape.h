/* Keeps users' text as text wherever it is written. Each function returns a new string of valid
 * UTF-8, which the caller frees. */
#ifndef GB_FORMAT_ESCAPE_H
#define GB_FORMAT_ESCAPE_H

#include <stdio.h>

#include "base/text.h"

/* Each byte that is not UTF-8 becomes U+FFFD. */
#define gb_valid_utf8(text) g_utf8_make_valid(text, -1)

/* One line, with control characters spelt out as \n or \x1b. */
char *gb_escape_terminal(const char *text);

/* For a cell of a Markdown table. */
char *gb_escape_markdown(const char *text);

/* For an element or a quoted attribute, of XML or HTML. Newlines are kept. */
char *gb_escape_xml(const char *text);

/* One line, for LaTeX's text mode. */
char *gb_escape_latex(const char *text);

/* These formats know only %%, %zu and %s, whose text is escaped. NULL counts as "". */
typedef char *gb_escaper(const char *text);
void gb_append_escaped(GString *out, gb_escaper *escaper, const char *format, ...) GB_PRINTF(3, 4);
void gb_print_escaping(FILE *out, gb_escaper *escaper, const char *format, ...) GB_PRINTF(3, 4);
#define gb_markup(out, ...) gb_print_escaping(out, gb_escape_xml, __VA_ARGS__)
#define gb_print_escaped(text, escaper, out) gb_print_escaping(out, escaper, "%s", (char *)(text))

/* The number of characters in valid UTF-8. */
#define gb_text_width(text) ((size_t)g_utf8_strlen(text, -1))

/* Cuts valid UTF-8 in place to width characters (at least 4), the last three being dots. */
void gb_shorten_text(char *text, size_t width);

/* The first bytes of text, with nothing that a shell, gnuplot or a path would act on. */
char *gb_harmless_name(const char *text, int longest);

#endif
