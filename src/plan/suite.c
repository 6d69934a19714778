#include "plan/suite.h"

#include <string.h>
#include <strings.h>

#include <ini.h>

#include "base/files.h"
#include "base/text.h"
#include "io/lines.h"
#include "kernel/models.h"

enum { LARGEST_SUITE = 1 << 20, LONGEST_LINE = 4096, MOST_KEYS = 256 };

static void clear_key(void *item) {
    gb_ini_key *key = item;
    g_free(key->name);
    g_free(key->text);
    g_free(key->where);
}

static void clear_section(void *item) {
    gb_ini_section *section = item;
    g_free(section->suite);
    g_free(section->title);
    g_free(section->where);
    g_free(section->folder);
    g_array_unref(section->keys);
}

GArray *gb_new_ini_keys(void) {
    return GB_OWNING_ARRAY_OF(gb_ini_key, clear_key);
}

GArray *gb_new_ini_sections(void) {
    return GB_OWNING_ARRAY_OF(gb_ini_section, clear_section);
}

const gb_ini_key *gb_ini_key_named(const GArray *keys, const char *name) {
    const gb_ini_key *items = (const gb_ini_key *)keys->data;
    for (size_t i = 0; i < keys->len; i++)
        if (strcasecmp(items[i].name, name) == 0 &&
            g_strcmp0(strrchr(items[i].name, '.'), strrchr(name, '.')) == 0)
            return &items[i];
    return NULL;
}

gb_status gb_read_sets(const char *const *sets, GArray *keys) {
    for (size_t i = sets ? g_strv_length((char **)sets) : 0; i-- > 0;) {
        const char *equals = strchr(sets[i], '=');
        if (!equals)
            return gb_fail(GB_BAD_INPUT, "--set %s: expected KEY=VALUE", sets[i]);
        gb_append(keys, &(gb_ini_key){g_strndup(sets[i], strcspn(sets[i], " =")),
                                      g_strdup(equals + 1), g_strdup("--set")});
    }
    return GB_OK;
}

/* inih takes the text from here a line at a time, because by itself it gives no line numbers,
 * splits long lines, joins indented ones, keeps trailing # comments and drops empty sections. */
typedef struct {
    const char *suite, *file, *rest;
    int line;
    GArray *sections;
    gb_ini_section *section;
    gb_status status;
} reading;

static void drop_comment(char *line) {
    char *mark = strpbrk(line, "#;");
    while (mark && mark != line && !strchr(" \t", mark[-1]))
        mark = strpbrk(mark + 1, "#;");
    if (mark)
        *mark = '\0';
}

static void open_section(reading *self, const char *line) {
    const char *title = line + 1 + strspn(line + 1, " \t"), *end = strchrnul(title, ']');
    gb_ini_section section = {.suite = g_strdup(self->suite),
                              .title = g_strndup(title, end - title),
                              .where = g_strdup_printf("%s:%d", self->file, self->line),
                              .folder = g_path_get_dirname(self->file),
                              .keys = gb_new_ini_keys()};
    self->section = gb_append(self->sections, &section);
    if (*end && !strchr("#;", end[1 + strspn(end + 1, " \t")]))
        self->status = gb_fail(
            GB_BAD_INPUT, "%s: text follows the section's title; put each key on a line of its own",
            section.where);
}

static char *next_line(char *line, int size, void *context) {
    reading *self = context;
    if (!*self->rest || self->status)
        return NULL;
    self->line++;
    self->rest += strspn(self->rest, " \t\f\v");
    int length = (int)strcspn(self->rest, "\n");
    if (length > size - 3) {
        self->status = gb_fail(GB_BAD_INPUT, "%s:%d: the line is longer than %d characters",
                               self->file, self->line, size - 3);
        return NULL;
    }
    gb_copy_text(line, length + 1, self->rest);
    self->rest += length + (self->rest[length] == '\n');
    drop_comment(line);
    if (*line == '[')
        open_section(self, line);
    return line;
}

static char *without_quotes(const char *value) {
    bool is_quoted =
        (*value == '"' || *value == '\'') && strchr(value + 1, *value) == value + strlen(value) - 1;
    return is_quoted ? g_strndup(value + 1, strlen(value) - 2) : g_strdup(value);
}

static int add_key(void *context, const char *title, const char *name, const char *value) {
    (void)title;
    reading *self = context;
    g_autofree char *where = g_strdup_printf("%s:%d", self->file, self->line);
    GArray *keys = self->section ? self->section->keys : NULL;
    const gb_ini_key *earlier = keys ? gb_ini_key_named(keys, name) : NULL;
    if (!keys)
        self->status =
            gb_fail(GB_BAD_INPUT, "%s: %s stands before the first [section]", where, name);
    else if (earlier)
        self->status = gb_fail(GB_BAD_INPUT, "%s: %s was already set at %s; a comma list sweeps it",
                               where, name, earlier->where);
    else if (keys->len == MOST_KEYS)
        self->status = gb_fail(GB_BAD_INPUT, "%s: the section has more than the limit of %d keys",
                               where, MOST_KEYS);
    else
        gb_append(keys, &(gb_ini_key){g_strdup(name), without_quotes(value), g_strdup(where)});
    return 1;
}

static gb_status parse(const char *suite, const char *file, const char *text, GArray *sections) {
    reading self = {.suite = suite, .file = file, .rest = text, .sections = sections};
    ini_max_line = LONGEST_LINE;
    int bad_line = ini_parse_stream(next_line, &self, add_key, &self);
    if (bad_line)
        return gb_fail(GB_BAD_INPUT, "%s:%d: expected [section] or key = value", file, bad_line);
    if (!self.status && !self.section)
        return gb_fail(GB_BAD_INPUT, "%s has no [section]", file);
    return self.status;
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

static gb_status parse_models(const char *files, GArray *sections) {
    g_autofree char *path = NULL;
    return gb_write_model_suite(files, &path) ? gb_failure() : parse_file(path, sections);
}

char **gb_shipped_suites(void) {
    GPtrArray *names = g_ptr_array_new();
    for (const gb_embedded_file *file = gb_embedded_suites; file->name; file++)
        g_ptr_array_add(names, g_strndup(file->name, strcspn(file->name, ".")));
    g_ptr_array_add(names, NULL);
    return (char **)g_ptr_array_free(names, false);
}

static gb_status read_suite(const char *name, GArray *sections) {
    if (g_str_has_suffix(name, ".py"))
        return parse_models(name, sections);
    g_auto(GStrv) shipped = gb_shipped_suites();
    const char *const *names = (const char *const *)shipped;
    bool is_all = strcmp(name, "all") == 0;
    if (!is_all && !g_strv_contains(names, name))
        return strpbrk(name, "/.") || g_file_test(name, G_FILE_TEST_EXISTS)
                   ? parse_file(name, sections)
                   : gb_fail_unknown("suite", name, names, g_strv_length(shipped));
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
