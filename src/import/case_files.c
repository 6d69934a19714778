#include "base/files.h"
#include "format/format.h"
#include "import/import.h"
#include "measure/cases.h"
#include "measure/dump.h"
#include "plan/kernel_section.h"
#include "run/prepare.h"
#include "run/progress.h"

/* Adds their names to the object, by role. */
static gb_status write_files(const gb_ready_case *ready, const char *folder, json_t *names) {
    gb_case_file files[GB_MAX_FILES] = {0};
    if (gb_list_case_files(ready->planned->algorithm, &ready->problem, files))
        return gb_failure();
    for (const gb_case_file *file = files; file < files + GB_MAX_FILES && file->role; file++) {
        const char *extension = file->print ? file->extension : "npy";
        json_object_set_new(names, file->role, json_sprintf("%s.%s", file->role, extension));
        if (gb_dump_case_file(folder, &ready->problem, file))
            return gb_failure();
    }
    return GB_OK;
}

static gb_status write_case(const gb_ready_case *ready, const char *folder) {
    json_auto_t *files = json_object();
    if (write_files(ready, folder, files))
        return gb_failure();
    json_auto_t *description =
        json_pack("{ss ss so ss sO}", "algorithm", ready->planned->algorithm->name, "case",
                  ready->planned->name, "parameters", json_loads(ready->parameters, 0, NULL),
                  "input_digest", ready->input_digest.hex, "files", files);
    if (!description)
        return gb_fail(GB_BAD_INPUT, "the input's name is not UTF-8, which JSON needs");
    g_autofree char *json = json_dumps(description, JSON_INDENT(2));
    g_autofree char *text = g_strdup_printf("%s\n", json);
    g_autofree char *path = g_strdup_printf("%s/case.json", folder);
    return gb_write_file(path, text, strlen(text));
}

/* The digest parts cases whose names are long, differ only in odd characters, or are equal. */
static char *folder_of(const gb_ready_case *ready, const char *parent) {
    enum { LONGEST_NAME = 120 };
    g_autofree char *name = gb_harmless_name(ready->planned->name, LONGEST_NAME);
    return g_strdup_printf("%s/%s-%.8s", parent, name,
                           gb_digest_extend(ready->input_digest, ready->planned->name).hex);
}

static gb_status generate_case(const gb_planned_case *planned, const char *parent,
                               gb_table *table) {
    g_autoptr(gb_ready_case) ready = gb_new(1, sizeof *ready);
    int results = gb_divert_output();
    gb_status status = gb_case_open(planned, ready);
    gb_restore_output(results);
    if (!status && ready->obstacle.result != GB_RESULT_OK)
        status = gb_fail(GB_UNSUPPORTED, "%s", ready->obstacle.message);
    g_autofree char *folder = folder_of(ready, parent);
    if (!status)
        status = write_case(ready, folder);
    if (!status)
        GB_ADD_ROW(table, {"case", "case", gb_text_cell(planned->name), .place = GB_ABOVE_ROWS},
                   {"folder", "folder", .cell = gb_text_cell(folder)},
                   {"input_digest", .cell = gb_text_cell(ready->input_digest.hex)});
    return status;
}

gb_status gb_generate(const gb_algorithm *const *algorithms, const gb_choice *choice,
                      const char *parent, gb_table *table) {
    *table = (gb_table){.name = "cases"};
    g_autoptr(GArray) cases = gb_new_cases();
    if (gb_plan(algorithms, choice, cases))
        return gb_failure();
    GB_EACH_IN (const gb_planned_case, planned, cases) {
        gb_status status = generate_case(planned, parent, table);
        if (status == GB_UNSUPPORTED)
            gb_progress_notice("%s is skipped: %s", planned->name, gb_error_message());
        else if (status)
            return status;
    }
    return table->row_count ? GB_OK : gb_fail(GB_FAILED, "no case could be written");
}
