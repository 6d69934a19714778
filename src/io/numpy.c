/* NumPy's .npy, whose header is a Python dictionary:
 * {'descr': '<f4', 'fortran_order': False, 'shape': (2, 3), } */
#include <ctype.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/alloc.h"
#include "base/text.h"
#include "io/columns.h"
#include "io/formats.h"
#include "io/input.h"
#include "io/lines.h"

enum { MAX_HEADER_BYTES = 1 << 20 };

static const char *skip_spaces(const char *text) {
    return text + strspn(text, " \t\r\n");
}

static bool is_quote(char character) {
    return character == '\'' || character == '"';
}

/* Where the key's value starts, or an empty string. */
static const char *value_of(const char *header, const char *key) {
    const char *found = strstr(header, key);
    if (!found || !is_quote(found[strlen(key)]))
        return "";
    const char *colon = skip_spaces(found + strlen(key) + 1);
    return *colon == ':' ? skip_spaces(colon + 1) : "";
}

static gb_status fail_field(const char *path, const char *key) {
    return gb_fail(GB_BAD_INPUT, "%s: the .npy header has no valid '%s'", path, key);
}

static gb_status parse_element(const char *path, const char *value, gb_binary_layout *layout) {
    static const char *const known[] = {"f2", "f4", "f8", "i1", "i2", "i4",
                                        "i8", "u1", "u2", "u4", "u8", "b1"};
    if (*value == '[')
        return gb_fail(GB_BAD_INPUT, "%s holds records with named fields; save a plain array",
                       path);
    if (!is_quote(value[0]) || !value[1] || !strchr("<>|=", value[1]))
        return fail_field(path, "descr");
    const char *name = value + 2;
    for (size_t i = 0; i < sizeof known / sizeof *known; i++) {
        if (strncmp(name, known[i], 2) == 0 && is_quote(name[2])) {
            layout->kind = name[0];
            layout->size = name[1] - '0';
            layout->is_big_endian = value[1] == '>';
            return GB_OK;
        }
    }
    gb_excerpt type = gb_excerpt_of(value + 1);
    type.text[strcspn(type.text, "'\"")] = '\0';
    return gb_fail(
        GB_BAD_INPUT,
        "%s holds elements of type '%s'; save float16, float32, float64, integers or booleans",
        path, type.text);
}

/* An array of more than two dimensions becomes one column, in the file's order. */
static gb_status parse_shape(const char *path, const char *value, bool any_rank,
                             gb_binary_layout *layout) {
    if (*value != '(')
        return fail_field(path, "shape");
    int dimensions = 0;
    uint64_t count = 1;
    layout->cols = 1;
    for (value = skip_spaces(value + 1); *value != ')'; dimensions++) {
        if (!isdigit((unsigned char)*value) || dimensions == GB_MOST_SIDES)
            return fail_field(path, "shape");
        char *end = NULL;
        uint64_t length = strtoull(value, &end, 10);
        layout->sides[layout->rank++] = length;
        *(dimensions == 0 ? &layout->rows : &layout->cols) = length;
        if (__builtin_mul_overflow(count, length, &count))
            count = UINT64_MAX;
        value = skip_spaces(end + (*end == 'L')); /* as Python 2 wrote long integers */
        value = skip_spaces(value + (*value == ','));
    }
    bool is_matrix = dimensions == 1 || dimensions == 2;
    if (!is_matrix && !any_rank)
        return gb_fail(GB_BAD_INPUT,
                       "%s holds an array of %d dimensions; reshape it to rows and columns", path,
                       dimensions);
    layout->is_vector = dimensions != 2;
    if (layout->is_vector) {
        layout->rows = count;
        layout->cols = 1;
    }
    return GB_OK;
}

static gb_status parse_header(const char *path, const char *header, bool any_rank,
                              gb_binary_layout *layout) {
    if (parse_element(path, value_of(header, "descr"), layout) ||
        parse_shape(path, value_of(header, "shape"), any_rank, layout))
        return gb_failure();
    const char *order = value_of(header, "fortran_order");
    layout->is_column_major = strncmp(order, "True", 4) == 0;
    if (!layout->is_column_major && strncmp(order, "False", 5) != 0)
        return fail_field(path, "fortran_order");
    return GB_OK;
}

static gb_status read_header_size(gb_stream *stream, size_t *size) {
    unsigned char start[8], length[4];
    if (gb_stream_read_all(stream, start, sizeof start, "its header"))
        return gb_failure();
    if (memcmp(start, "\x93NUMPY", 6) != 0)
        return gb_fail(GB_BAD_INPUT, "%s does not start as a .npy file does", stream->path);
    if (start[6] < 1 || start[6] > 3)
        return gb_fail(GB_BAD_INPUT, "%s is .npy version %d; versions 1 to 3 can be read",
                       stream->path, start[6]);
    int length_bytes = start[6] == 1 ? 2 : 4;
    if (gb_stream_read_all(stream, length, length_bytes, "its header"))
        return gb_failure();
    *size = gb_unsigned_at(length, length_bytes, false);
    if (*size > MAX_HEADER_BYTES)
        return gb_fail(GB_BAD_INPUT, "%s: the .npy header claims %zu bytes; the limit is 1 MiB",
                       stream->path, *size);
    return GB_OK;
}

gb_status gb_read_npy_header(gb_stream *stream, bool any_rank, gb_binary_layout *layout) {
    size_t size = 0;
    if (read_header_size(stream, &size))
        return gb_failure();
    g_autofree char *header = gb_new(size + 1, 1);
    *layout = (gb_binary_layout){.format = ".npy"};
    if (gb_stream_read_all(stream, header, size, "its header"))
        return gb_failure();
    return parse_header(stream->path, header, any_rank, layout);
}

/* ---- .npz: a zip archive with an .npy file for each array ---- */

static const char suffix[] = ".npy";

static gb_status list_arrays(const char *path, GPtrArray *arrays) {
    g_autoptr(GPtrArray) members = gb_new_memory();
    gb_status status = gb_list_members(path, members);
    GB_EACH (name, (char **)members->pdata, members->len)
        if (g_str_has_suffix(*name, suffix))
            g_ptr_array_add(arrays, g_strndup(*name, strlen(*name) - strlen(suffix)));
    return status;
}

static bool has_name(GPtrArray *arrays, const char *name) {
    return name && g_ptr_array_find_with_equal_func(arrays, name, g_str_equal, NULL);
}

static gb_status fail_to_choose(const gb_read_request *request, GPtrArray *arrays) {
    char names[256] = "";
    for (size_t i = 0; i < arrays->len; i++)
        gb_append_text(names, sizeof names, "%s\"%s\"", i ? ", " : "",
                       gb_excerpt_of(arrays->pdata[i]).text);
    if (arrays->len == 0)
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
    g_autoptr(GPtrArray) arrays = gb_new_memory();
    if (list_arrays(request->path, arrays))
        return gb_failure();
    const char *name = request->array && *request->array ? request->array : NULL;
    if (!name && arrays->len == 1)
        name = arrays->pdata[0];
    if (!name && arrays->len == 2 && has_name(arrays, request->label))
        name = arrays->pdata[strcmp(arrays->pdata[0], request->label) == 0];
    if (!has_name(arrays, name))
        return fail_to_choose(request, arrays);
    g_autofree char *member = g_strconcat(name, suffix, NULL);
    return gb_stream_open_member(request->path, member, stream);
}

bool gb_npz_has_labels(const gb_read_request *request) {
    g_autoptr(GPtrArray) arrays = gb_new_memory();
    return request->label && !list_arrays(request->path, arrays) &&
           has_name(arrays, request->label);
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

gb_status gb_npz_add_classes(const gb_read_request *request, const gb_array *labels,
                             gb_input *input, char note[GB_NOTE_SIZE]) {
    gb_input table = {0};
    g_auto(gb_classes) classes = {0};
    gb_status status = join(request, &input->array, labels, &classes, &table);
    GB_NOTE(note, "; the array %s has ", request->label);
    gb_classes_describe(&classes, note);
    gb_input_free(input);
    *input = table;
    return status;
}
