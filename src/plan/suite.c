#include "plan/section.h"

#include "base/files.h"
#include "io/lines.h"
#include "kernel/algorithm.h"

enum { LARGEST_SUITE = 1 << 20, LONGEST_LINE = 4093, MOST_KEYS = 256 };

static void clear_section(void *section) {
    g_array_unref(((gb_ini_section *)section)->keys);
}

GArray *gb_new_ini_sections(void) {
    return GB_OWNING_ARRAY_OF(gb_ini_section, clear_section);
}

const gb_ini_key *gb_ini_key_named(const GArray *keys, const char *name) {
    GB_EACH_IN (const gb_ini_key, key, keys)
        if (strcasecmp(key->name, name) == 0 &&
            g_strcmp0(strrchr(key->name, '.'), strrchr(name, '.')) == 0)
            return key;
    return NULL;
}

static const char *trimmed(const char *text, size_t length) {
    return gb_intern_owned(g_strstrip(g_strndup(text, length)));
}

gb_status gb_read_sets(const char *const *sets, GArray *keys) {
    for (size_t i = sets ? g_strv_length((char **)sets) : 0; i-- > 0;) {
        const char *equals = strchr(sets[i], '=');
        if (!equals)
            return gb_fail(GB_BAD_INPUT, "--set %s: expected KEY=VALUE", sets[i]);
        gb_append(keys,
                  &(gb_ini_key){trimmed(sets[i], strcspn(sets[i], " =")), equals + 1, "--set"});
    }
    return GB_OK;
}

/* The libraries for INI files give no line numbers, and merge or drop sections. */

static void drop_comment(char *line) {
    char *mark = strpbrk(line, "#;");
    while (mark && mark != line && !strchr(" \t", mark[-1]))
        mark = strpbrk(mark + 1, "#;");
    if (mark)
        *mark = '\0';
}

static gb_status add_section(const char *line, const char *end, gb_ini_section section,
                             GArray *sections) {
    if (!strchr("#;", end[1 + strspn(end + 1, " \t")]))
        return gb_refuse(section.where,
                         "text follows the section's title; put each key on a line of its own");
    const char *title = trimmed(line + 1, end - line - 1), *rest = title + strcspn(title, " \t:");
    section.word = trimmed(title, rest - title);
    section.name = trimmed(rest + strspn(rest, " \t:"), strlen(rest));
    section.keys = GB_ARRAY_OF(gb_ini_key);
    gb_append(sections, &section);
    return GB_OK;
}

static const char *without_quotes(const char *value) {
    bool is_quoted =
        (*value == '"' || *value == '\'') && strchr(value + 1, *value) == value + strlen(value) - 1;
    return is_quoted ? gb_intern_owned(g_strndup(value + 1, strlen(value) - 2)) : value;
}

/* There are no keys before the first section. */
static gb_status add_key(const char *line, const char *equals, const char *where, GArray *keys) {
    const char *name = trimmed(line, equals - line);
    if (!keys)
        return gb_refuse(where, "%s stands before the first [section]", name);
    const gb_ini_key *earlier = gb_ini_key_named(keys, name);
    if (earlier)
        return gb_refuse(where, "%s was already set at %s; a comma list sweeps it", name,
                         earlier->where);
    if (keys->len == MOST_KEYS)
        return gb_refuse(where, "the section has more than the limit of %d keys", MOST_KEYS);
    gb_append(keys,
              &(gb_ini_key){name, without_quotes(trimmed(equals + 1, strlen(equals))), where});
    return GB_OK;
}

static gb_status parse(const char *suite, const char *file, const char *text, GArray *sections) {
    gb_ini_section section = {gb_intern("%s", suite),
                              .folder = gb_intern_owned(g_path_get_dirname(file))};
    GArray *keys = NULL;
    g_autofree char *copy = g_strdup(text);
    char *rest = copy;
    for (int number = 1; rest; number++) {
        char *line = g_strchug(strsep(&rest, "\n"));
        if (strlen(line) > LONGEST_LINE)
            return gb_fail_at(file, number, "the line is longer than %d characters", LONGEST_LINE);
        drop_comment(line);
        if (!*line)
            continue;
        section.where = gb_intern("%s:%d", file, number);
        const char *mark = strpbrk(line, *line == '[' ? "]" : "=:");
        if (!mark)
            return gb_refuse(section.where, "expected [section] or key = value");
        if (*mark == ']' ? add_section(line, mark, section, sections)
                         : add_key(line, mark, section.where, keys))
            return gb_failure();
        keys = g_array_index(sections, gb_ini_section, sections->len - 1).keys;
    }
    return keys ? GB_OK : gb_fail(GB_BAD_INPUT, "%s has no [section]", file);
}

static gb_status parse_file(const char *path, GArray *sections) {
    g_autofree char *text = NULL;
    if (gb_read_text_file(path, LARGEST_SUITE, &text))
        return gb_failure();
    /* Text that was copied from a web page has no-break spaces. */
    for (char *space = text; (space = strstr(space, "\u00a0"));)
        space[0] = space[1] = ' ';
    return parse(path, path, text, sections);
}

const char **gb_shipped_suites(void) {
    GPtrArray *names = g_ptr_array_new();
    for (const gb_embedded_file *file = gb_embedded_suites; file->name; file++)
        g_ptr_array_add(names, (char *)trimmed(file->name, strcspn(file->name, ".")));
    g_ptr_array_add(names, NULL);
    return (const char **)g_ptr_array_free(names, false);
}

static gb_status read_suite(const char *name, GArray *sections) {
    g_autofree char *of_models = NULL;
    if (g_str_has_suffix(name, ".py"))
        return gb_write_model_suite(name, &of_models) ? gb_failure()
                                                      : parse_file(of_models, sections);
    g_autofree const char **names = gb_shipped_suites();
    bool is_all = strcmp(name, "all") == 0;
    if (!is_all && !g_strv_contains(names, name))
        return strpbrk(name, "/.") || g_file_test(name, G_FILE_TEST_EXISTS)
                   ? parse_file(name, sections)
                   : gb_fail_unknown("suite", name, names, g_strv_length((char **)names));
    for (size_t i = 0; names[i]; i++)
        if ((is_all || strcmp(name, names[i]) == 0) &&
            parse(names[i], gb_embedded_suites[i].name, gb_embedded_suites[i].text, sections))
            return gb_failure();
    return GB_OK;
}

gb_status gb_read_suites(const char *list, GArray *sections) {
    /* A file's own name may hold a comma. */
    if (g_file_test(list, G_FILE_TEST_EXISTS))
        return read_suite(list, sections);
    g_auto(GStrv) names = gb_split_commas(list);
    for (char **name = names; *name; name++)
        if (read_suite(*name, sections))
            return gb_failure();
    return GB_OK;
}
