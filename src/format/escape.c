#include "format/format.h"

#include <string.h>

enum { REPLACEMENT = 0xFFFD };

typedef struct {
    const char *spellings[0x80];
    const char *after_backslash;
    const char *invalid;       /* in place of U+FFFD, or NULL */
    bool has_plain_underscore; /* inside a word, as in three_stage */
} language;

/* Control characters that the language does not spell are spelt as on a terminal. */
static char *escape(const char *text, const language *rules) {
    GString *out = g_string_new(NULL);
    g_autofree char *valid = gb_valid_utf8(text);
    for (const char *at = valid; *at; at = g_utf8_next_char(at)) {
        gunichar code = g_utf8_get_char(at);
        /* XML, and so SVG, forbids these two. */
        code = code == 0xFFFE || code == 0xFFFF ? REPLACEMENT : code;
        const char *spelling = code < 0x80           ? rules->spellings[code]
                               : code == REPLACEMENT ? rules->invalid
                                                     : NULL;
        bool is_plain = *at == '_' && rules->has_plain_underscore && at > valid &&
                        g_ascii_isalnum(at[-1]) && g_ascii_isalnum(at[1]);
        if (strchr(rules->after_backslash, *at) && !is_plain)
            g_string_append_c(out, '\\');
        if (spelling || *at == '\t')
            g_string_append(out, spelling ? spelling : " ");
        else if (g_unichar_iscntrl(code))
            g_string_append_printf(out, "\\x%02x", code);
        else
            g_string_append_unichar(out, code);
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

void gb_shorten_text(char *text, size_t width) {
    if (gb_text_width(text) > width)
        memcpy(g_utf8_offset_to_pointer(text, (long)width - 3), "...", sizeof "...");
}

char *gb_harmless_name(const char *text, int longest) {
    char *name = g_strdup_printf("%.*s", longest, text);
    for (char *at = name; *at; at++)
        if (!g_ascii_isalnum(*at) && (at == name || !strchr("=.+-", *at)))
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
