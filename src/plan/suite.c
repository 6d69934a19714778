#include "plan/suite.h"

#include <libgen.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>

#include <ini.h>

#include "base/embedded.h"
#include "base/text.h"
#include "io/text_file.h"

enum { LARGEST_SUITE = 1 << 20, LONGEST_LINE = 4096, MOST_KEYS = 256 };

void gb_entries_add(gb_list *entries, const char *key, const char *value, const char *where) {
    gb_entry entry = {gb_format("%s", key), gb_format("%s", value), gb_format("%s", where)};
    gb_list_add(entries, &entry);
}

void gb_entries_free(gb_list *entries) {
    for (size_t i = 0; i < entries->count; i++) {
        gb_entry *entry = (gb_entry *)entries->items + i;
        free(entry->key);
        free(entry->value);
        free(entry->where);
    }
    gb_list_free(entries);
}

const gb_entry *gb_entry_named(const gb_list *entries, const char *key) {
    const gb_entry *items = entries->items;
    for (size_t i = 0; i < entries->count; i++)
        if (strcasecmp(items[i].key, key) == 0)
            return &items[i];
    return NULL;
}

void gb_sections_free(gb_list *sections) {
    for (size_t i = 0; i < sections->count; i++) {
        gb_section *section = (gb_section *)sections->items + i;
        free(section->suite);
        free(section->title);
        free(section->where);
        free(section->folder);
        gb_entries_free(&section->entries);
    }
    gb_list_free(sections);
}

/* inih takes the text from here a line at a time, because by itself it gives no line numbers,
 * splits long lines, joins indented ones, keeps trailing # comments and drops empty sections. */
typedef struct {
    const char *file, *folder, *rest;
    int line;
    gb_list *sections;
    gb_section *section;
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
    gb_section section = {.title = gb_format("%.*s", (int)(end - title), title),
                          .where = gb_format("%s:%d", self->file, self->line),
                          .folder = gb_format("%s", self->folder),
                          .entries = {.item_size = sizeof(gb_entry)}};
    self->section = gb_list_add(self->sections, &section);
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
    return gb_format("%.*s", (int)strlen(value) - 2 * is_quoted, value + is_quoted);
}

static int add_entry(void *context, const char *title, const char *key, const char *value) {
    (void)title;
    reading *self = context;
    char *where = gb_format("%s:%d", self->file, self->line), *bare = without_quotes(value);
    const gb_entry *earlier = self->section ? gb_entry_named(&self->section->entries, key) : NULL;
    if (!self->section)
        self->status =
            gb_fail(GB_BAD_INPUT, "%s: %s stands before the first [section]", where, key);
    else if (earlier)
        self->status = gb_fail(GB_BAD_INPUT, "%s: %s was already set at %s; a comma list sweeps it",
                               where, key, earlier->where);
    else if (self->section->entries.count == MOST_KEYS)
        self->status = gb_fail(GB_BAD_INPUT, "%s: the section has more than the limit of %d keys",
                               where, MOST_KEYS);
    else
        gb_entries_add(&self->section->entries, key, bare, where);
    free(bare);
    free(where);
    return 1;
}

static gb_status parse(const char *file, const char *text, gb_list *sections) {
    char *path = gb_format("%s", file);
    reading self = {.file = file, .folder = dirname(path), .rest = text, .sections = sections};
    ini_max_line = LONGEST_LINE;
    int bad_line = ini_parse_stream(next_line, &self, add_entry, &self);
    free(path);
    if (bad_line)
        return gb_fail(GB_BAD_INPUT, "%s:%d: expected [section] or key = value", file, bad_line);
    if (!self.status && !self.section)
        return gb_fail(GB_BAD_INPUT, "%s has no [section]", file);
    return self.status;
}

static gb_status parse_file(const char *path, gb_list *sections) {
    char *text = NULL;
    if (gb_read_text_file(path, LARGEST_SUITE, &text))
        return gb_failure();
    /* Text that was copied from a web page has no-break spaces. */
    for (char *space = text; (space = strstr(space, "\u00a0"));)
        space[0] = space[1] = ' ';
    gb_status status = parse(path, text, sections);
    free(text);
    return status;
}

gb_list gb_shipped_suites(void) {
    gb_list names = {.item_size = sizeof(char *)};
    for (const gb_embedded_file *file = gb_embedded_suites; file->name; file++) {
        char *name = gb_format("%.*s", (int)strcspn(file->name, "."), file->name);
        gb_list_add(&names, &name);
    }
    return names;
}

/* The sections that have no suite yet are this one's. */
static void claim_sections(gb_list *sections, const char *suite) {
    gb_section *each = sections->items;
    for (size_t i = sections->count; i > 0 && !each[i - 1].suite; i--)
        each[i - 1].suite = gb_format("%s", suite);
}

gb_status gb_suite_read(const char *name, gb_list *sections) {
    gb_list shipped = gb_shipped_suites();
    const char *const *names = shipped.items;
    gb_status status = GB_OK;
    bool is_shipped = false;
    for (size_t i = 0; i < shipped.count && !status; i++) {
        if (strcmp(name, names[i]) == 0 || strcmp(name, "all") == 0) {
            is_shipped = true;
            status = parse(gb_embedded_suites[i].name, gb_embedded_suites[i].text, sections);
            claim_sections(sections, names[i]);
        }
    }
    struct stat file;
    if (!is_shipped)
        status = strpbrk(name, "/.") || stat(name, &file) == 0
                     ? parse_file(name, sections)
                     : gb_fail_unknown("suite", name, names, shipped.count);
    claim_sections(sections, name);
    gb_free_texts(&shipped);
    return status;
}
