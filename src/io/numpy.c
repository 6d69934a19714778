/* NumPy's .npy, whose header is a Python dictionary:
 * {'descr': '<f4', 'fortran_order': False, 'shape': (2, 3), } */
#include <stdio.h>

#include "io/formats.h"

enum { MAX_HEADER_BYTES = 1 << 20 };

/* Where the key's value starts, or an empty string. */
static const char *value_of(const char *header, const char *key) {
    const char *found = strstr(header, key);
    int length = 0;
    if (found)
        sscanf(found + strlen(key), "%*1['\"] : %n", &length);
    return length ? found + strlen(key) + length : "";
}

static gb_status fail_field(const char *path, const char *key) {
    return gb_refuse(path, "the .npy header has no valid '%s'", key);
}

static gb_status parse_element(const char *path, const char *value, gb_binary_layout *layout) {
    static const struct {
        const char *name;
        gb_type type;
    } known[] = {{"f2", GB_F16}, {"f4", GB_F32}, {"f8", GB_F64}, {"i1", GB_I8},
                 {"i2", GB_I16}, {"i4", GB_I32}, {"i8", GB_I64}, {"u1", GB_U8},
                 {"u2", GB_U16}, {"u4", GB_U32}, {"u8", GB_U64}, {"b1", GB_U8}};
    char name[32] = "";
    if (*value == '[')
        return gb_fail(GB_BAD_INPUT, "%s holds records with named fields; save a plain array",
                       path);
    if (sscanf(value, "%*1['\"]%31[^'\"]", name) != 1 || !strchr("<>|=", *name))
        return fail_field(path, "descr");
    layout->is_big_endian = *name == '>';
    layout->is_boolean = name[1] == 'b';
    GB_EACH (each, known, G_N_ELEMENTS(known)) {
        layout->type = each->type;
        if (strcmp(name + 1, each->name) == 0)
            return GB_OK;
    }
    return gb_fail(
        GB_BAD_INPUT,
        "%s holds elements of type '%s'; save float16, float32, float64, integers or booleans",
        path, gb_excerpt_of(name).text);
}

/* An array that is no matrix becomes one column. */
static bool parse_shape(const char *value, gb_binary_layout *layout) {
    static const char spaces[] = " \t\r\n";
    uint64_t count = 1;
    if (*value++ != '(')
        return false;
    while (*(value += strspn(value, spaces)) != ')') {
        if (!g_ascii_isdigit(*value) || layout->rank == GB_MOST_SIDES)
            return false;
        char *end = NULL;
        uint64_t length = layout->sides[layout->rank++] = strtoull(value, &end, 10);
        if (__builtin_mul_overflow(count, length, &count))
            count = UINT64_MAX;
        end += *end == 'L'; /* as Python 2 wrote long integers */
        end += strspn(end, spaces);
        value = end + (*end == ',');
    }
    layout->is_vector = layout->rank != 2;
    layout->rows = layout->is_vector ? count : layout->sides[0];
    layout->cols = layout->is_vector ? 1 : layout->sides[1];
    return true;
}

gb_status gb_read_npy_header(gb_stream *stream, gb_binary_layout *layout) {
    const char *path = stream->path;
    unsigned char start[8];
    uint32_t size = 0;
    if (gb_stream_read_all(stream, start, sizeof start, "its header"))
        return gb_failure();
    if (memcmp(start, "\x93NUMPY", 6) != 0)
        return gb_fail(GB_BAD_INPUT, "%s does not start as a .npy file does", path);
    if (start[6] < 1 || start[6] > 3)
        return gb_fail(GB_BAD_INPUT, "%s is .npy version %d; versions 1 to 3 can be read", path,
                       start[6]);
    if (gb_stream_read_all(stream, &size, start[6] == 1 ? 2 : 4, "its header"))
        return gb_failure();
    size = GUINT32_FROM_LE(size);
    if (size > MAX_HEADER_BYTES)
        return gb_refuse(path, "the .npy header claims %u bytes; the limit is 1 MiB", size);
    g_autofree char *header = gb_new(size + 1, 1);
    if (gb_stream_read_all(stream, header, size, "its header") ||
        parse_element(path, value_of(header, "descr"), layout))
        return gb_failure();
    if (!parse_shape(value_of(header, "shape"), layout))
        return fail_field(path, "shape");
    const char *order = value_of(header, "fortran_order");
    layout->is_column_major = g_str_has_prefix(order, "True");
    return layout->is_column_major || g_str_has_prefix(order, "False")
               ? GB_OK
               : fail_field(path, "fortran_order");
}

/* ---- .npz: a zip archive with an .npy file for each array ---- */

static const char suffix[] = ".npy";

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

gb_status gb_npz_open(const gb_read_request *request, gb_stream *stream, bool *has_labels) {
    g_autoptr(GPtrArray) members = gb_new_memory(), arrays = gb_new_memory();
    if (gb_stream_open_zip(request->path, NULL, members, stream))
        return gb_failure();
    gb_stream_close(stream);
    GB_EACH (name, (char **)members->pdata, members->len)
        if (g_str_has_suffix(*name, suffix))
            g_ptr_array_add(arrays, g_strndup(*name, strlen(*name) - strlen(suffix)));
    *has_labels = has_name(arrays, request->label);
    const char *name = request->array && *request->array ? request->array : NULL;
    if (!name && arrays->len == 1)
        name = arrays->pdata[0];
    if (!name && arrays->len == 2 && *has_labels)
        name = arrays->pdata[strcmp(arrays->pdata[0], request->label) == 0];
    if (!has_name(arrays, name))
        return fail_to_choose(request, arrays);
    return gb_stream_open_zip(request->path, gb_keep_text(members, "%s%s", name, suffix), NULL,
                              stream);
}
