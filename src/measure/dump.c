#include "measure/dump.h"

#include <inttypes.h>
#include <stdio.h>

#include "base/files.h"
#include "base/text.h"

enum { PREFIX_SIZE = 10, HEADER_SIZE = 128 };

static void write_rows(FILE *file, const gb_array *array) {
    if (gb_array_is_dense(array)) {
        fwrite(array->data, 1, gb_array_bytes(array), file);
        return;
    }
    g_autofree void *dense = gb_new(array->cols, gb_type_size(array->type));
    for (int64_t i = 0; i < array->rows; i++) {
        gb_array row = gb_array_rows(array, i, 1);
        gb_array_pack(&row, dense);
        fwrite(dense, 1, gb_array_bytes(&row), file);
    }
}

static void write_npy(FILE *file, const gb_array *array) {
    gb_array columns = gb_matrix(array->type, array->cols, array->rows);
    columns.data = array->data;
    bool by_columns =
        !gb_array_is_dense(array) && array->row_stride == 1 && array->col_stride == array->rows;
    char header[HEADER_SIZE] = "";
    gb_append_text(header, sizeof header,
                   "{'descr': '<%c%zu', 'fortran_order': %s, 'shape': (%" PRId64 ",",
                   gb_type_name(array->type)[0], gb_type_size(array->type),
                   by_columns ? "True" : "False", array->rows);
    if (!array->is_vector)
        gb_append_text(header, sizeof header, " %" PRId64, array->cols);
    gb_append_text(header, sizeof header, "), }");
    const unsigned char prefix[PREFIX_SIZE] = {
        0x93, 'N', 'U', 'M', 'P', 'Y', 1, 0, HEADER_SIZE - PREFIX_SIZE, 0};
    fwrite(prefix, 1, sizeof prefix, file);
    fprintf(file, "%-*s\n", HEADER_SIZE - PREFIX_SIZE - 1, header);
    write_rows(file, by_columns ? &columns : array);
}

/* NumPy has no bfloat16, and float32 holds each of its values. */
static gb_status dump_widened(const char *folder, const char *name, const gb_array *array) {
    gb_array wide = gb_matrix(GB_F32, array->rows, array->cols);
    wide.is_vector = array->is_vector;
    g_autofree void *values = wide.data = gb_new(gb_array_bytes(&wide), 1);
    for (int64_t row = 0; row < wide.rows; row++)
        for (int64_t col = 0; col < wide.cols; col++)
            ((float *)values)[row * wide.cols + col] = (float)gb_array_at(array, row, col);
    return gb_dump_array(folder, name, &wide);
}

typedef struct {
    const gb_case *problem;
    const gb_case_file *file;
} dump;

static bool write_dump(const char *path, const void *context) {
    const dump *self = context;
    FILE *out = fopen(path, "we");
    if (!out)
        return false;
    if (self->file->print)
        self->file->print(self->problem, out);
    else
        write_npy(out, &self->file->array);
    bool failed = ferror(out);
    return fclose(out) == 0 && !failed;
}

gb_status gb_dump_case_file(const char *folder, const gb_case *problem, const gb_case_file *file) {
    if (!file->print && file->array.type == GB_BF16)
        return dump_widened(folder, file->role, &file->array);
    g_autofree char *path =
        g_strdup_printf("%s/%s.%s", folder, file->role, file->print ? file->extension : "npy");
    return gb_replace_file(path, write_dump, &(dump){problem, file});
}

gb_status gb_dump_array(const char *folder, const char *name, const gb_array *array) {
    return gb_dump_case_file(folder, NULL, &(gb_case_file){.role = name, .array = *array});
}

gb_status gb_dump_legends(const char *folder, const gb_algorithm *algorithm,
                          const gb_case *problem) {
    gb_case_file files[GB_MAX_FILES] = {0};
    if (algorithm->list_legends)
        algorithm->list_legends(problem, files);
    for (int i = 0; i < GB_MAX_FILES && files[i].role; i++)
        if (gb_dump_case_file(folder, problem, &files[i]))
            return gb_failure();
    return GB_OK;
}
