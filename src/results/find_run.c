/* From what a user calls a run to its database and id. */
#include <stdlib.h>
#include <string.h>

#include "base/files.h"
#include "base/text.h"
#include "results/load.h"
#include "results/sql.h"

static bool is_number(const char *text) {
    return *text && !text[strspn(text, "0123456789")];
}

static gb_status fail_unknown_run(gb_store *store, const char *name) {
    gb_list names = {.item_size = sizeof(char *)};
    gb_list runs;
    gb_status status = gb_load_runs(store, &runs);
    const gb_run_record *run = runs.items;
    for (size_t i = 0; i < runs.count; i++, run++) {
        gb_add_distinct_text(&names, "latest");
        if (*run->label)
            gb_add_distinct_text(&names, run->label);
    }
    gb_list_free(&runs);
    if (!status && names.count == 0) {
        status = gb_fail(GB_BAD_INPUT, "%s holds no runs", store->path);
    } else if (!status && is_number(name)) {
        status = gb_fail(GB_BAD_INPUT, "%s has no run %s; \"gpubench runs\" lists them",
                         store->path, name);
    } else if (!status) {
        gb_fail_unknown("run", name, names.items, names.count);
        status = gb_fail(GB_BAD_INPUT, "%s: %s", store->path, gb_error_message());
    }
    gb_free_texts(&names);
    return status;
}

static gb_status find_run(gb_store *store, const char *name, int64_t *run_id) {
    static const char sql[] = "SELECT coalesce((SELECT max(id) FROM runs WHERE ?1 = 'latest'),"
                              " (SELECT id FROM runs WHERE id = ?2),"
                              " (SELECT max(id) FROM runs WHERE label = ?1))";
    gb_cell id = is_number(name) ? gb_integer_cell(strtoll(name, NULL, 10)) : gb_null_cell();
    if (gb_sql_run(store, sql, GB_VALUES(gb_text_cell(name), id), run_id))
        return gb_failure();
    return *run_id == GB_NONE ? fail_unknown_run(store, name) : GB_OK;
}

/* The FILE of FILE:RUN, or NULL. Labels may hold colons too, so FILE must end in .db, or
 * have some other ending and exist. */
static char *file_part(const char *name) {
    for (const char *colon = strchr(name, ':'); colon; colon = strchr(colon + 1, ':')) {
        char *path = g_strdup_printf("%.*s", (int)(colon - name), name);
        const char *ending = strrchr(path, '.');
        if (ending && (strcmp(ending, ".db") == 0 || gb_is_regular_file(path)))
            return path;
        free(path);
    }
    return NULL;
}

gb_status gb_store_open_run(const char *path, const char *name, gb_store **store, int64_t *run_id) {
    char *file = file_part(name);
    gb_status status = gb_store_open(file ? file : path, GB_STORE_READ, store);
    if (!status)
        status = find_run(*store, file ? name + strlen(file) + 1 : name, run_id);
    if (status) {
        gb_store_close(*store);
        *store = NULL;
    }
    free(file);
    return status;
}
