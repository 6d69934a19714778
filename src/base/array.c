#include <gpubench/array.h>

#include <math.h>
#include <string.h>

#include "base/numbers.h"

static const struct {
    const char *name;
    size_t size;
    int precision;
} types[] = {
    [GB_F16] = {"f16", 2, 11}, [GB_BF16] = {"bf16", 2, 8}, [GB_F32] = {"f32", 4, 24},
    [GB_F64] = {"f64", 8, 53}, [GB_I8] = {"i8", 1, 0},     [GB_I16] = {"i16", 2, 0},
    [GB_I32] = {"i32", 4, 0},  [GB_I64] = {"i64", 8, 0},   [GB_U8] = {"u8", 1, 0},
    [GB_U16] = {"u16", 2, 0},  [GB_U32] = {"u32", 4, 0},   [GB_U64] = {"u64", 8, 0},
};

int gb_type_precision(gb_type type) {
    return types[type].precision;
}

size_t gb_type_size(gb_type type) {
    return types[type].size;
}

const char *gb_type_name(gb_type type) {
    return types[type].name;
}

gb_array gb_matrix(gb_type type, int64_t rows, int64_t cols) {
    return (gb_array){
        .type = type, .rows = rows, .cols = cols, .row_stride = cols, .col_stride = 1};
}

gb_array gb_vector(gb_type type, int64_t length) {
    gb_array vector = gb_matrix(type, length, 1);
    vector.is_vector = true;
    return vector;
}

size_t gb_array_bytes(const gb_array *array) {
    return (size_t)array->rows * (size_t)array->cols * gb_type_size(array->type);
}

bool gb_array_is_dense(const gb_array *array) {
    return (array->cols == 1 || array->col_stride == 1) &&
           (array->rows == 1 || array->row_stride == array->cols);
}

gb_array gb_array_rows(const gb_array *array, int64_t first, int64_t count) {
    gb_array view = *array;
    view.rows = count;
    view.data = (char *)array->data + first * array->row_stride * gb_type_size(array->type);
    return view;
}

/* Inlined with a constant size, so that each copy is one move. */
static inline void gather(const gb_array *array, char *dense, size_t size) {
    for (int64_t row = 0; row < array->rows; row++) {
        const char *source = (const char *)array->data + row * array->row_stride * size;
        for (int64_t col = 0; col < array->cols; col++, dense += size)
            memcpy(dense, source + col * array->col_stride * size, size);
    }
}

static void pack_block(const gb_array *block, char *dense) {
    size_t size = gb_type_size(block->type);
    if (gb_array_is_dense(block))
        memcpy(dense, block->data, gb_array_bytes(block));
    else if (size == 4)
        gather(block, dense, 4);
    else if (size == 8)
        gather(block, dense, 8);
    else
        gather(block, dense, size);
}

void gb_array_pack(const gb_array *array, void *dense) {
    const size_t block_bytes = 256 << 10;
    size_t row_bytes = (size_t)array->cols * gb_type_size(array->type);
    int64_t block_rows = (int64_t)(block_bytes / row_bytes) + 1;
#pragma omp parallel for if (array->rows > 4 * block_rows)
    for (int64_t first = 0; first < array->rows; first += block_rows) {
        gb_array block = gb_array_rows(array, first, gb_min(array->rows - first, block_rows));
        pack_block(&block, (char *)dense + first * row_bytes);
    }
}

/* The types of 16 bits differ only in where the exponent ends. GCC 10 has neither. */
static inline double from_16_bits(uint16_t bits, int precision) {
    int places = precision - 1, bias = (1 << (14 - places)) - 1;
    int exponent = (bits & 0x7fff) >> places, fraction = bits & ((1 << places) - 1);
    uint64_t unit_bits = (uint64_t)(1023 + (exponent ? exponent : 1) - bias - places) << 52;
    double unit = 0;
    memcpy(&unit, &unit_bits, sizeof unit);
    double magnitude = exponent > 2 * bias ? (fraction ? NAN : INFINITY)
                                           : (fraction + (exponent ? 1 << places : 0)) * unit;
    return bits >> 15 ? -magnitude : magnitude;
}

static uint16_t to_16_bits(double value, int precision) {
    int places = precision - 1, bias = (1 << (14 - places)) - 1;
    int sign = signbit(value) ? 0x8000 : 0, infinity = (2 * bias + 1) << places;
    if (!isfinite(value))
        return isnan(value) ? 0x7fff : sign | infinity;
    int exponent = (int)gb_max(ilogb(value), 1 - bias);
    /* A significand that rounds up to the next power of two carries into the exponent. */
    int significand = (int)rint(ldexp(fabs(value), places - exponent));
    return sign | gb_min(((exponent + bias - 1) << places) + significand, infinity);
}

// clang-format off
#define NATIVE_TYPES(X)                                                                            \
    X(GB_F32, float) X(GB_F64, double)                                                             \
    X(GB_I8, int8_t) X(GB_I16, int16_t) X(GB_I32, int32_t) X(GB_I64, int64_t)                      \
    X(GB_U8, uint8_t) X(GB_U16, uint16_t) X(GB_U32, uint32_t) X(GB_U64, uint64_t)
// clang-format on

#define LOAD(type, native)                                                                         \
    case type:                                                                                     \
        return (double)((const native *)array->data)[index];

#define STORE(type, native)                                                                        \
    case type:                                                                                     \
        ((native *)array->data)[index] = (native)value;                                            \
        break;

double gb_array_at(const gb_array *array, int64_t row, int64_t col) {
    int64_t index = row * array->row_stride + col * array->col_stride;
    switch (array->type) {
        NATIVE_TYPES(LOAD)
    default:
        return from_16_bits(((const uint16_t *)array->data)[index], types[array->type].precision);
    }
}

void gb_array_set(const gb_array *array, int64_t row, int64_t col, double value) {
    int64_t index = row * array->row_stride + col * array->col_stride;
    switch (array->type) {
        NATIVE_TYPES(STORE)
    default:
        ((uint16_t *)array->data)[index] = to_16_bits(value, types[array->type].precision);
    }
}
