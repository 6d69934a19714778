#include "format/escape.h"

#include <ctype.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

#include "base/alloc.h"
#include "base/text.h"

enum { LONGEST_ESCAPE = 20 };

/* Writes the character at `at`, which is part of text, and returns the end of what it wrote. */
typedef char *character_writer(char *out, const char *text, const char *at, gb_character next);

static char *rewrite(const char *text, character_writer *write) {
    char *result = gb_new(strlen(text) + 1, LONGEST_ESCAPE), *out = result;
    for (const char *at = text; *at;) {
        gb_character next = gb_first_character(at);
        out = write(out, text, at, next);
        at += next.length;
    }
    return result;
}

static char *write_valid(char *out, const char *text, const char *at, gb_character next) {
    (void)text;
    if (next.code == GB_REPLACEMENT_CHARACTER)
        return stpcpy(out, "\xEF\xBF\xBD");
    return mempcpy(out, at, (size_t)next.length);
}

static char *write_terminal(char *out, const char *text, const char *at, gb_character next) {
    if (next.code == '\n')
        return stpcpy(out, "\\n");
    if (next.code == '\t')
        return stpcpy(out, " ");
    if (gb_is_control(next))
        return out + snprintf(out, LONGEST_ESCAPE, "\\x%02x", next.code);
    return write_valid(out, text, at, next);
}

static char *write_markdown(char *out, const char *text, const char *at, gb_character next) {
    if (next.code == '\n')
        return stpcpy(out, "<br>");
    if (next.code == '<')
        return stpcpy(out, "&lt;");
    if (next.code == '&')
        return stpcpy(out, "&amp;");
    /* An underscore inside a word, as in three_stage, is not emphasis. */
    bool in_word = at > text && isalnum((unsigned char)at[-1]) && isalnum((unsigned char)at[1]);
    if (strchr("\\`*[]|~$", *at) || (*at == '_' && !in_word))
        *out++ = '\\';
    return write_terminal(out, text, at, next);
}

static char *write_xml(char *out, const char *text, const char *at, gb_character next) {
    static const char *const entities[0x80] = {
        ['<'] = "&lt;",   ['>'] = "&gt;",   ['&'] = "&amp;",
        ['"'] = "&quot;", ['\''] = "&#39;", ['\n'] = "&#10;",
    };
    if (next.code < 0x80 && entities[next.code])
        return stpcpy(out, entities[next.code]);
    return write_terminal(out, text, at, next);
}

static char *write_latex(char *out, const char *text, const char *at, gb_character next) {
    /* The braces keep a bracket or star from joining the \\ before it, and dashes apart. */
    static const char *const commands[0x80] = {
        ['\\'] = "\\textbackslash{}",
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
        ['-'] = "-{}",
    };
    if (next.code < 0x80 && commands[next.code])
        return stpcpy(out, commands[next.code]);
    if (next.code == GB_REPLACEMENT_CHARACTER)
        return stpcpy(out, "?");
    if (strchr("#$%&_{}", *at))
        *out++ = '\\';
    return write_valid(out, text, at, next);
}

char *gb_valid_utf8(const char *text) {
    size_t length = 0;
    while (text[length] && (unsigned char)text[length] < 0x80)
        length++;
    if (!text[length])
        return memcpy(gb_new(length + 1, 1), text, length);
    return rewrite(text, write_valid);
}

char *gb_escape_terminal(const char *text) {
    return rewrite(text, write_terminal);
}

char *gb_escape_markdown(const char *text) {
    return rewrite(text, write_markdown);
}

char *gb_escape_xml(const char *text) {
    return rewrite(text, write_xml);
}

char *gb_escape_latex(const char *text) {
    char *line = gb_escape_terminal(text), *escaped = rewrite(line, write_latex);
    free(line);
    return escaped;
}

void gb_print_escaped(const char *text, gb_escaper *escape, FILE *out) {
    char *escaped = escape(text);
    fputs(escaped, out);
    free(escaped);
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
