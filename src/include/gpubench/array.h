/* Vectors and matrices in host memory: the form of every input and output. */
#ifndef GPUBENCH_ARRAY_H
#define GPUBENCH_ARRAY_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef enum {
    GB_F32,
    GB_F64,
    GB_I32,
    GB_I64,
    GB_U8,
    GB_U16,
    GB_U32,
    GB_F16,
    GB_BF16,
    GB_I8,
    GB_I16,
    GB_U64,
} gb_type;

/* Element (row, col) is data[row * row_stride + col * col_stride]. */
typedef struct {
    gb_type type;
    bool is_vector; /* one column, with no second dimension */
    int64_t rows, cols;
    int64_t row_stride, col_stride;
    void *data;
} gb_array;

size_t gb_type_size(gb_type type);
const char *gb_type_name(gb_type type);

/* The bits of a floating-point type's significand, such as 24 for GB_F32; 0 for an integer type. */
int gb_type_precision(gb_type type);

/* Dense, row-major shapes with no data yet. */
gb_array gb_matrix(gb_type type, int64_t rows, int64_t cols);
gb_array gb_vector(gb_type type, int64_t length);

/* The size of a dense copy. */
size_t gb_array_bytes(const gb_array *array);
bool gb_array_is_dense(const gb_array *array);

/* A view of count rows, sharing the data. */
gb_array gb_array_rows(const gb_array *array, int64_t first, int64_t count);

/* Copies the elements to dense, row-major memory, on all threads when there are many. */
void gb_array_pack(const gb_array *array, void *dense);

double gb_array_at(const gb_array *array, int64_t row, int64_t col);

/* Rounds to the nearest value of a floating-point type. An integer type must hold the value. */
void gb_array_set(const gb_array *array, int64_t row, int64_t col, double value);

#endif
