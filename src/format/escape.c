#include "format/escape.h"

#include <ctype.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

#include "base/alloc.h"
#include "base/text.h"

static void append_valid(GString *out, const char *at, gb_character next) {
    bool is_valid = next.code != GB_REPLACEMENT_CHARACTER;
    g_string_append_len(out, is_valid ? at : "\xEF\xBF\xBD", is_valid ? next.length : 3);
}

char *gb_valid_utf8(const char *text) {
    if (g_str_is_ascii(text))
        return g_strdup(text);
    GString *out = g_string_new(NULL);
    for (gb_character next; *text; text += next.length) {
        next = gb_first_character(text);
        append_valid(out, text, next);
    }
    return g_string_free(out, false);
}

typedef struct {
    const char *spellings[0x80];
    const char *after_backslash;
    const char *invalid;       /* in place of U+FFFD, or NULL */
    bool has_plain_underscore; /* inside a word, as in three_stage */
} language;

/* Control characters that the language does not spell are spelt as on a terminal. */
static char *escape(const char *text, const language *rules) {
    GString *out = g_string_new(NULL);
    gb_character next;
    for (const char *at = text; *at; at += next.length) {
        next = gb_first_character(at);
        const char *spelling = next.code < 0x80                        ? rules->spellings[next.code]
                               : next.code == GB_REPLACEMENT_CHARACTER ? rules->invalid
                                                                       : NULL;
        bool is_plain = *at == '_' && rules->has_plain_underscore && at > text &&
                        g_ascii_isalnum(at[-1]) && g_ascii_isalnum(at[1]);
        if (strchr(rules->after_backslash, *at) && !is_plain)
            g_string_append_c(out, '\\');
        if (spelling || *at == '\t')
            g_string_append(out, spelling ? spelling : " ");
        else if (gb_is_control(next))
            g_string_append_printf(out, "\\x%02x", next.code);
        else
            append_valid(out, at, next);
    }
    return g_string_free(out, false);
}

char *gb_escape_terminal(const char *text) {
    static const language terminal = {{['\n'] = "\\n"}, .after_backslash = ""};
    return escape(text, &terminal);
}

char *gb_escape_markdown(const char *text) {
    static const language markdown = {{['\n'] = "<br>", ['<'] = "&lt;", ['&'] = "&amp;"},
                                      "\\`*[]|~$_",
                                      .has_plain_underscore = true};
    return escape(text, &markdown);
}

char *gb_escape_xml(const char *text) {
    static const language xml = {.spellings = {['<'] = "&lt;",
                                               ['>'] = "&gt;",
                                               ['&'] = "&amp;",
                                               ['"'] = "&quot;",
                                               ['\''] = "&#39;",
                                               ['\n'] = "&#10;"},
                                 .after_backslash = ""};
    return escape(text, &xml);
}

char *gb_escape_latex(const char *text) {
    /* The braces keep a bracket or star from joining the \\ before it, and dashes apart. */
    static const language latex = {.spellings = {['\\'] = "\\textbackslash{}",
                                                 ['^'] = "\\textasciicircum{}",
                                                 ['~'] = "\\textasciitilde{}",
                                                 ['`'] = "\\textasciigrave{}",
                                                 ['\''] = "\\textquotesingle{}",
                                                 ['"'] = "\\texttt{\\char34}",
                                                 ['<'] = "\\textless{}",
                                                 ['>'] = "\\textgreater{}",
                                                 ['|'] = "\\textbar{}",
                                                 ['['] = "{[}",
                                                 ['*'] = "{*}",
                                                 ['-'] = "-{}"},
                                   .after_backslash = "#$%&_{}",
                                   .invalid = "?"};
    g_autofree char *line = gb_escape_terminal(text);
    return escape(line, &latex);
}

size_t gb_text_width(const char *text) {
    size_t width = 0;
    for (; *text; text++)
        width += !gb_continues_character(*text);
    return width;
}

void gb_shorten_text(char *text, size_t width) {
    if (gb_text_width(text) <= width)
        return;
    for (size_t kept = 0; kept + 3 < width; kept++)
        text += gb_first_character(text).length;
    memcpy(text, "...", sizeof "...");
}

char *gb_harmless_name(const char *text, int longest) {
    char *name = g_strdup_printf("%.*s", longest, text);
    for (char *at = name; *at; at++)
        if (!isalnum((unsigned char)*at) && (at == name || !strchr("=.+-", *at)))
            *at = '_';
    return name;
}

static void append_list(GString *out, gb_escaper *escaper, const char *format, va_list arguments) {
    for (const char *at = format; *at; at++) {
        if (strncmp(at, "%s", 2) == 0) {
            const char *text = va_arg(arguments, const char *);
            g_autofree char *escaped = escaper(text ? text : "");
            g_string_append(out, escaped);
            at++;
        } else if (strncmp(at, "%zu", 3) == 0) {
            g_string_append_printf(out, "%zu", va_arg(arguments, size_t));
            at += 2;
        } else {
            g_string_append_c(out, *at);
            at += strncmp(at, "%%", 2) == 0;
        }
    }
}

void gb_append_escaped(GString *out, gb_escaper *escaper, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    append_list(out, escaper, format, arguments);
    va_end(arguments);
}

void gb_print_escaping(FILE *out, gb_escaper *escaper, const char *format, ...) {
    g_autoptr(GString) text = g_string_new(NULL);
    va_list arguments;
    va_start(arguments, format);
    append_list(text, escaper, format, arguments);
    va_end(arguments);
    fputs(text->str, out);
}
