#include "import/case_files.h"

#include <stdlib.h>
#include <string.h>

#include <jansson.h>

#include "base/files.h"
#include "base/text.h"
#include "runner/worker/dump.h"

typedef struct {
    const char *folder;
    json_t *files; /* their names, by role */
} writer;

static gb_status add_array(writer *self, const char *role, const gb_array *array) {
    json_object_set_new(self->files, role, json_sprintf("%s.npy", role));
    return gb_dump_array(self->folder, role, array);
}

static gb_status write_inputs(writer *self, const gb_case *problem) {
    for (int i = 0; i < GB_MAX_INPUTS && problem->inputs[i].mapping; i++) {
        char role[16] = "input";
        if (i > 0)
            gb_append_text(role, sizeof role, "%d", i + 1);
        if (add_array(self, role, &problem->inputs[i].array))
            return gb_failure();
    }
    return GB_OK;
}

static gb_status write_points_and_start(writer *self, const gb_case *problem) {
    return write_inputs(self, problem) ? gb_failure()
                                       : add_array(self, "start", &problem->derived[0].array);
}

/* The case keeps a row for each column of the matrix. */
static gb_status write_matrix(writer *self, const gb_case *problem) {
    const gb_array *columns = &problem->inputs[0].array;
    return add_array(self, "input",
                     &(gb_array){.type = columns->type,
                                 .rows = columns->cols,
                                 .cols = columns->rows,
                                 .row_stride = 1,
                                 .col_stride = columns->cols,
                                 .data = columns->data});
}

static gb_status write_graph(writer *self, const gb_case *problem) {
    const char *name = NULL;
    if (gb_write_graph(problem, self->folder, &name))
        return gb_failure();
    json_object_set_new(self->files, "input", json_string(name));
    return GB_OK;
}

static gb_status write_files(writer *self, const char *algorithm, const gb_case *problem) {
    static const struct {
        const char *algorithm;
        gb_status (*write)(writer *self, const gb_case *problem);
    } special[] = {
        {"kmeans", write_points_and_start}, {"reduce", write_matrix}, {"lm", write_graph}};
    for (size_t i = 0; i < sizeof special / sizeof *special; i++)
        if (strcmp(algorithm, special[i].algorithm) == 0)
            return special[i].write(self, problem);
    return write_inputs(self, problem);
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
    writer self = {folder, json_object()};
    gb_status status = write_files(&self, ready->planned->algorithm->name, &ready->problem);
    if (!status)
        status = write_description(&self, ready);
    json_decref(self.files);
    return status;
}
