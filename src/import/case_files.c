#include "import/case_files.h"

#include <stdlib.h>
#include <string.h>

#include <jansson.h>

#include "base/files.h"
#include "base/text.h"
#include "measure/dump.h"

typedef struct {
    const gb_case *problem;
    const char *folder;
    json_t *files; /* their names, by role */
} writer;

static gb_status list_inputs(const gb_case *problem, gb_case_file files[GB_MAX_FILES]) {
    static const char *const roles[GB_MAX_INPUTS] = {"input", "input2", "input3", "input4"};
    for (int i = 0; i < GB_MAX_INPUTS && problem->inputs[i].mapping; i++)
        files[i] = (gb_case_file){.role = roles[i], .array = problem->inputs[i].array};
    return GB_OK;
}

static gb_status write_file(writer *self, const gb_case_file *file) {
    json_object_set_new(self->files, file->role,
                        json_sprintf("%s.%s", file->role, file->print ? file->extension : "npy"));
    return gb_dump_case_file(self->folder, self->problem, file);
}

static gb_status write_files(writer *self, const gb_algorithm *algorithm) {
    gb_case_file files[GB_MAX_FILES] = {0};
    gb_status status =
        (algorithm->list_files ? algorithm->list_files : list_inputs)(self->problem, files);
    for (int i = 0; i < GB_MAX_FILES && files[i].role && !status; i++)
        status = write_file(self, &files[i]);
    return status;
}

static gb_status write_description(const writer *self, const gb_ready_case *ready) {
    json_t *description =
        json_pack("{ss ss so ss sO}", "algorithm", ready->planned->algorithm->name, "case",
                  ready->planned->name, "parameters", json_loads(ready->parameters, 0, NULL),
                  "input_digest", ready->input_digest.hex, "files", self->files);
    if (!description)
        return gb_fail(GB_BAD_INPUT, "the input's name is not UTF-8, which JSON needs");
    char *json = json_dumps(description, JSON_INDENT(2)), *text = gb_format("%s\n", json);
    char *path = gb_format("%s/case.json", self->folder);
    gb_status status = gb_write_file(path, text, strlen(text));
    free(path);
    free(text);
    free(json);
    json_decref(description);
    return status;
}

gb_status gb_write_case(const gb_ready_case *ready, const char *folder) {
    writer self = {.problem = &ready->problem, .folder = folder, .files = json_object()};
    gb_status status = write_files(&self, ready->planned->algorithm);
    if (!status)
        status = write_description(&self, ready);
    json_decref(self.files);
    return status;
}
