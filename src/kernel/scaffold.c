/* A first suite, from a source's signature.
 *
 * This reads declarations as people write them, with no preprocessor. What it gets wrong, the
 * compiler's own check of the signature finds at the first run. */

#include "base/files.h"
#include "io/lines.h"
#include "kernel/algorithm.h"

enum { LARGEST_SOURCE = 16 << 20 };

#define COMMENT "/\\*(?s:.*?)\\*/|//.*"
#define READ_ONLY "\\b(const|_*constant)\\b[^*,]*[*[]"
#define PARENTHESES "\\((?:[^()]++|\\([^()]*+\\))*+\\)"

typedef struct {
    char *name, *parameters;
    char *template_parameters; /* empty if it is no template */
} function;

static char *replace(GPtrArray *memory, const char *pattern, const char *text, const char *by) {
    g_autoptr(GRegex) regex = g_regex_new(pattern, G_REGEX_RAW | G_REGEX_MULTILINE, 0, NULL);
    char *replaced = g_regex_replace_literal(regex, text, -1, 0, by, 0, NULL);
    return gb_keep(memory, replaced ? replaced : g_strdup(text));
}

static bool has(const char *pattern, const char *text) {
    return g_regex_match_simple(pattern, text, G_REGEX_RAW, 0);
}

/* The definitions that can be an entry: kernels, host launchers, or any function of C. */
static GArray *find_functions(GPtrArray *memory, const char *text, gb_language language) {
    text = replace(memory, COMMENT "|^[ \t]*#(?:.*\\\\\n)*.*", text, " ");
    text = replace(
        memory,
        "\\b(?:__attribute__|__launch_bounds__|__cluster_dims__)\\s*\\((?:[^()]++|" PARENTHESES
        ")*+\\)",
        text, " ");
    g_autoptr(GRegex) regex = g_regex_new(
        "(?:^|(?<=[;{}]))\\s*+(?:template\\s*<([^{};]*)>)?([^(){};]*?)\\b(\\w++)\\s*+(" PARENTHESES
        ")\\s*\\{",
        G_REGEX_RAW, 0, NULL);
    GArray *functions = GB_ARRAY_OF(function);
    g_autoptr(GMatchInfo) match = NULL;
    for (g_regex_match(regex, text, 0, &match); g_match_info_matches(match);
         g_match_info_next(match, NULL)) {
        char *parts[4];
        for (int i = 0; i < 4; i++)
            parts[i] = gb_keep(memory, g_match_info_fetch(match, i + 1));
        bool is_entry = language == GB_C
                            ? has("\\w", parts[1]) && !has("\\b(static|else)\\b", parts[1]) &&
                                  !g_str_equal(parts[2], "main")
                            : has("\\b(__global__|__kernel|kernel)\\b", parts[1]) ||
                                  has("\\bcudaStream_t\\b", parts[3]);
        parts[3][strlen(parts[3]) - 1] = '\0';
        if (is_entry)
            gb_append(functions, &(function){parts[2], parts[3] + 1, parts[0]});
    }
    return functions;
}

/* Takes the name off a declaration, and leaves the words of its type. NULL if it has no name. */
static char *split_declaration(GPtrArray *memory, const char *declaration, char **type) {
    *type = replace(memory,
                    "=(?s:.*)|\\[[^]]*\\]|\\bstd::|\\b(?:const|volatile|_*restrict_*|_*global|_*"
                    "local|_*constant|__grid_constant__)\\b|[*&]",
                    declaration, " ");
    *type = g_strstrip(replace(memory, "\\s+", *type, " "));
    char *space = strrchr(*type, ' ');
    if (space)
        *space = '\0';
    return space ? space + 1 : NULL;
}

static void add_parameter(GPtrArray *memory, const char *declaration, int place,
                          const char *unmarked, GString *sizes, GString *arguments) {
    char *spelling = NULL;
    const char *name = split_declaration(memory, declaration, &spelling);
    if (!*spelling || g_str_equal(spelling, "cudaStream_t") || has("^\\s*void\\s*$", declaration))
        return;
    name = name && !gb_check_identifier(name) ? name : gb_keep_text(memory, "unnamed%d", place + 1);
    gb_type type = GB_F32;
    int lanes = 1;
    bool is_known = gb_type_from_source(spelling, &type, &lanes);
    const char *dtype = is_known ? gb_dtype_names[type] : GB_BLANK;
    g_string_append_printf(arguments, "arg.%s = ", name);
    if (strpbrk(declaration, "*[")) {
        const char *role = has("\\b_*local\\b", declaration) ? "local"
                           : has(READ_ONLY, declaration)     ? "in"
                                                             : unmarked;
        g_string_append_printf(arguments, "%s %s[" GB_BLANK "%s]", role, dtype,
                               lanes > 1 && is_known ? gb_format_short(", %d", lanes).text : "");
    } else if (is_known && !gb_type_precision(type) && g_ascii_strcasecmp(name, "seed") != 0) {
        g_string_append_printf(sizes, "size.%s = " GB_BLANK "\n", name);
        g_string_append_printf(arguments, "%s %s", dtype, name);
    } else {
        g_string_append_printf(arguments, "%s " GB_BLANK, dtype);
    }
    g_string_append_printf(arguments, "%s%s\n", is_known ? "" : "  # ", is_known ? "" : spelling);
}

static void add_template(GPtrArray *memory, const function *chosen, GString *suite) {
    g_auto(GStrv) declarations = gb_split_items(chosen->template_parameters);
    g_autoptr(GString) names = g_string_new(NULL);
    for (char **declaration = declarations; *declaration; declaration++) {
        char *kind = NULL, *name = split_declaration(memory, *declaration, &kind);
        if (name)
            g_string_append_printf(suite, "define.%s = " GB_BLANK "\n", name);
        g_string_append_printf(names, "%s%s", names->len ? ", " : "", name ? name : GB_BLANK);
    }
    g_string_append_printf(suite, "entry = %s<%s>\n", chosen->name, names->str);
}

/* Those whose #ifndef holds only a plain default or an #error, unlike an include guard's. */
static void add_macros(GPtrArray *memory, const char *text, GString *suite) {
    g_autoptr(GRegex) regex = g_regex_new(
        "#\\h*ifndef\\h+(\\w+)\\s+#\\h*(?|define\\h+\\1\\h+(\\w+)|error.*())\\s+#\\h*endif",
        G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    for (g_regex_match(regex, replace(memory, COMMENT, text, " "), 0, &match);
         g_match_info_matches(match); g_match_info_next(match, NULL)) {
        g_autofree char *name = g_match_info_fetch(match, 1), *value = g_match_info_fetch(match, 2);
        if (!strstr(suite->str, gb_intern("define.%s =", name)))
            g_string_append_printf(suite, "define.%s = %s\n", name, *value ? value : GB_BLANK);
    }
    g_string_append(suite,
                    "# define.NAME = 8, 16  # a macro, which a list sweeps; a size is no macro\n");
}

static char *write_suite(GPtrArray *memory, const char *name, const char *text,
                         gb_language language, const function *chosen) {
    g_autoptr(GString) sizes = g_string_new(NULL), arguments = g_string_new(NULL);
    g_auto(GStrv) declarations = gb_split_items(chosen->parameters);
    /* Only a signature that marks its inputs tells them from its outputs. */
    const char *unmarked = has(READ_ONLY, chosen->parameters) ? "out" : GB_BLANK;
    for (int i = 0; declarations[i]; i++)
        add_parameter(memory, declarations[i], i, unmarked, sizes, arguments);
    GString *suite = g_string_new("# Fill in each " GB_BLANK
                                  ". An array is `in`, `out`, `inout` or `scratch`.\n");
    g_string_append_printf(suite, "[kernel %.31s]\n%s%s", chosen->name,
                           sizes->len ? sizes->str : "size.n = " GB_BLANK "\n", arguments->str);
    g_string_append_printf(suite,
                           "reference = " GB_BLANK "  # FILE.py:FUNCTION, which takes arguments by "
                           "name and returns the outputs\nsource = %s\n",
                           name);
    if (*chosen->template_parameters)
        add_template(memory, chosen, suite);
    else if (strlen(chosen->name) > 31)
        g_string_append_printf(suite, "entry = %s\n", chosen->name);
    if (language != GB_C && !has("\\bcudaStream_t\\b", chosen->parameters))
        g_string_append(suite,
                        "block = " GB_BLANK "  # a group's items in x, y and z, such as 256\n"
                        "grid = " GB_BLANK "  # the number of groups, such as ceil(n / 256)\n");
    add_macros(memory, text, suite);
    return g_string_free(suite, false);
}

gb_status gb_scaffold_suite(const char *name, const char *text, const char *entry, char **suite) {
    gb_language language;
    if (gb_language_of(name, &language) || language == GB_PYTHON)
        return gb_fail(GB_BAD_INPUT, "%s is no .cu, .cuh, .cl or .c file", name);
    g_autoptr(GPtrArray) memory = gb_new_memory(), names = g_ptr_array_new();
    g_autoptr(GArray) functions = find_functions(memory, text, language);
    GB_EACH_IN (const function, each, functions) {
        if (entry ? g_str_equal(each->name, entry) : functions->len == 1) {
            *suite = write_suite(memory, name, text, language, each);
            return GB_OK;
        }
        gb_text_index(names, each->name);
    }
    if (!names->len)
        return gb_fail(GB_BAD_INPUT, "%s defines no kernel that shows without the preprocessor",
                       name);
    if (entry)
        return gb_fail_unknown("kernel", entry, (const char *const *)names->pdata, names->len);
    g_ptr_array_add(names, NULL);
    return gb_fail(GB_BAD_INPUT, "%s has several kernels, so name one after it: %s", name,
                   (char *)gb_keep(memory, g_strjoinv(", ", (char **)names->pdata)));
}

/* As the suite's folder sees it. */
static char *name_from(const char *suite, const char *source) {
    g_autofree char *folder = g_path_get_dirname(suite),
                    *start = g_canonicalize_filename(folder, NULL);
    g_autofree char *path = g_canonicalize_filename(source, NULL);
    bool is_inside = g_str_has_prefix(path, start) && path[strlen(start)] == '/';
    return g_strdup(is_inside ? path + strlen(start) + 1 : path);
}

gb_status gb_write_new_suite(const char *source, const char *entry, const char *out) {
    const char *dot = strrchr(basename(source), '.');
    g_autofree char *path =
        out ? g_strdup(out) : g_strdup_printf("%.*s.ini", (int)(dot ? dot - source : 0), source);
    g_autofree char *name = name_from(path, source), *text = NULL, *suite = NULL;
    if (gb_read_text_file(source, LARGEST_SOURCE, &text) ||
        gb_scaffold_suite(name, text, entry, &suite) || !suite)
        return gb_failure();
    if (gb_is_regular_file(path))
        return gb_fail(GB_BAD_INPUT, "%s is there already; --out names another file", path);
    if (gb_write_file(path, suite, strlen(suite)))
        return gb_failure();
    fputs(suite, stdout);
    fflush(stdout);
    fprintf(stderr, "gpubench: wrote %s; fill in its blanks, then: gpubench run --suite %s\n", path,
            path);
    return GB_OK;
}
