#include "import/case_files.h"

#include <string.h>

#include <glib.h>
#include <jansson.h>

#include "base/files.h"
#include "base/text.h"
#include "measure/dump.h"

static gb_status list_inputs(const gb_case *problem, gb_case_file files[GB_MAX_FILES]) {
    static const char *const roles[GB_MAX_INPUTS] = {"input", "input2", "input3", "input4"};
    for (int i = 0; i < GB_MAX_INPUTS && problem->inputs[i].mapping; i++)
        files[i] = (gb_case_file){.role = roles[i], .array = problem->inputs[i].array};
    return GB_OK;
}

/* Adds their names to the object, by role. */
static gb_status write_files(const gb_ready_case *ready, const char *folder, json_t *names) {
    const gb_algorithm *algorithm = ready->planned->algorithm;
    gb_case_file files[GB_MAX_FILES] = {0};
    if ((algorithm->list_files ? algorithm->list_files : list_inputs)(&ready->problem, files))
        return gb_failure();
    for (const gb_case_file *file = files; file < files + GB_MAX_FILES && file->role; file++) {
        const char *extension = file->print ? file->extension : "npy";
        json_object_set_new(names, file->role, json_sprintf("%s.%s", file->role, extension));
        if (gb_dump_case_file(folder, &ready->problem, file))
            return gb_failure();
    }
    return GB_OK;
}

gb_status gb_write_case(const gb_ready_case *ready, const char *folder) {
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
    g_autofree char *text = gb_format("%s\n", json);
    g_autofree char *path = gb_format("%s/case.json", folder);
    return gb_write_file(path, text, strlen(text));
}
