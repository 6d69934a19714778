#include "io/npz.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "io/classes.h"
#include "io/excerpt.h"
#include "io/value.h"

static const char suffix[] = ".npy";

static gb_status list_arrays(const char *path, gb_list *arrays) {
    gb_list members = {.item_size = sizeof(char *)};
    *arrays = members;
    gb_status status = gb_list_members(path, &members);
    for (size_t i = 0; i < members.count; i++) {
        const char *name = ((char **)members.items)[i], *end = strrchr(name, '.');
        if (end && strcmp(end, suffix) == 0)
            *(char **)gb_list_add(arrays, NULL) = gb_format("%.*s", (int)(end - name), name);
    }
    gb_free_texts(&members);
    return status;
}

static bool has_name(const gb_list *arrays, const char *name) {
    for (size_t i = 0; name && i < arrays->count; i++)
        if (strcmp(((char **)arrays->items)[i], name) == 0)
            return true;
    return false;
}

static gb_status fail_to_choose(const gb_read_request *request, const gb_list *arrays) {
    char names[256] = "";
    for (size_t i = 0; i < arrays->count; i++)
        gb_append_text(names, sizeof names, "%s\"%s\"", i ? ", " : "",
                       gb_excerpt_of(((char **)arrays->items)[i]).text);
    if (arrays->count == 0)
        return gb_fail(GB_BAD_INPUT, "%s holds no array", request->path);
    if (has_name(arrays, "format") && has_name(arrays, "shape") && has_name(arrays, "data"))
        return gb_fail(GB_BAD_INPUT,
                       "%s holds a sparse matrix of SciPy's; save it with scipy.io.mmwrite",
                       request->path);
    return gb_fail(GB_BAD_INPUT, "%s holds the arrays %s; choose one with array=NAME%s",
                   request->path, names, request->label ? ", and its classes with label=NAME" : "");
}

gb_status gb_npz_open(const gb_read_request *request, gb_stream *stream) {
    *stream = (gb_stream){.descriptor = -1};
    gb_list arrays;
    gb_status status = list_arrays(request->path, &arrays);
    const char *name = request->array && *request->array ? request->array : NULL;
    char **names = arrays.items;
    if (!name && arrays.count == 1)
        name = names[0];
    if (!name && arrays.count == 2 && has_name(&arrays, request->label))
        name = names[strcmp(names[0], request->label) == 0];
    if (!status && !has_name(&arrays, name))
        status = fail_to_choose(request, &arrays);
    if (!status) {
        char *member = gb_format("%s%s", name, suffix);
        status = gb_stream_open_member(request->path, member, stream);
        free(member);
    }
    gb_free_texts(&arrays);
    return status;
}

bool gb_npz_has_labels(const gb_read_request *request) {
    gb_list arrays = {0};
    bool has =
        request->label && !list_arrays(request->path, &arrays) && has_name(&arrays, request->label);
    gb_free_texts(&arrays);
    return has;
}

static gb_status join(const gb_read_request *request, const gb_array *features,
                      const gb_array *labels, gb_classes *classes, gb_input *table) {
    if (labels->rows != features->rows || labels->cols != 1)
        return gb_fail(GB_BAD_INPUT,
                       "%s: label: the array %s is %" PRId64 " x %" PRId64
                       ", not a class for each of %" PRId64 " rows",
                       request->path, request->label, labels->rows, labels->cols, features->rows);
    if (gb_input_new(gb_matrix(features->type, features->rows, features->cols + 1), table))
        return gb_failure();
    for (int64_t row = 0; row < features->rows; row++) {
        double label = gb_array_at(labels, row, 0);
        bool is_gap = isnan(label) && request->skips_missing;
        int number = 0;
        const char *fault = is_gap ? NULL : gb_classes_of_number(classes, label, &number);
        if (fault)
            return gb_fail(GB_BAD_INPUT, "%s: row %" PRId64 " of %s holds %g, %s", request->path,
                           row, request->label, label, fault);
        gb_array values = gb_array_rows(features, row, 1);
        gb_array_pack(&values, gb_array_rows(&table->array, row, 1).data);
        gb_value_store(&table->array, (row + 1) * table->array.cols - 1, is_gap ? label : number);
    }
    return gb_classes_list(classes, request->class_names);
}

gb_status gb_npz_add_classes(const gb_read_request *request, gb_input *input,
                             char note[GB_NOTE_SIZE]) {
    gb_read_request of_labels = {.path = request->path, .type = GB_F64, .array = request->label};
    char unused[GB_NOTE_SIZE];
    gb_input labels, table = {0};
    gb_classes classes = {0};
    gb_status status = gb_input_read(&of_labels, &labels, unused);
    if (!status)
        status = join(request, &input->array, &labels.array, &classes, &table);
    gb_append_text(note, GB_NOTE_SIZE, "; the array %s has ", request->label);
    gb_classes_describe(&classes, note);
    gb_classes_free(&classes);
    gb_input_free(&labels);
    gb_input_free(input);
    *input = table;
    return status;
}
