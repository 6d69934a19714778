/* CHOLESKY_LANES doubles on a CPU. Six columns of STRIP such vectors fit its registers. */
#ifndef CHOLESKY_VECTOR_H
#define CHOLESKY_VECTOR_H

#include "cholesky/plan.h"

#if defined(__OPENCL_VERSION__)

typedef double8 vector;
enum { STRIP = 1 };
#define load_vector(from) vload8(0, from)
#define store_vector(value, to) vstore8(value, 0, to)
#define repeated(value) ((double8)(value))
#define product_of(a, b) ((a) * (b))
#define less_product(sum, a, b) fma(-(a), b, sum)

#elif defined(ISA_avx512)
#include <immintrin.h>

typedef __m512d vector;
enum { STRIP = 3 };
#define load_vector _mm512_loadu_pd
#define store_vector(value, to) _mm512_storeu_pd(to, value)
#define repeated _mm512_set1_pd
#define product_of _mm512_mul_pd
#define less_product(sum, a, b) _mm512_fnmadd_pd(a, b, sum)

#else

#ifdef ISA_avx2
#include <immintrin.h>
typedef __m256d piece;
#define load_piece _mm256_loadu_pd
#define store_piece _mm256_storeu_pd
#define repeated_piece _mm256_set1_pd
#define fused_less _mm256_fnmadd_pd
#else
typedef double piece;
#define load_piece(from) (*(from))
#define store_piece(to, value) (*(to) = (value))
#define repeated_piece(value) (value)
#define fused_less(a, b, sum) fma(-(a), b, sum)
#endif

enum { STRIP = 1, PIECE = sizeof(piece) * CHOLESKY_LANES / 64, PIECES = CHOLESKY_LANES / PIECE };

typedef struct {
    piece pieces[PIECES];
} vector;

#define EACH_PIECE UNROLL for (int i = 0; i < PIECES; i++)

FUNCTION vector load_vector(const double *from) {
    vector loaded;
    EACH_PIECE loaded.pieces[i] = load_piece(from + i * PIECE);
    return loaded;
}

FUNCTION void store_vector(vector value, double *to) {
    EACH_PIECE store_piece(to + i * PIECE, value.pieces[i]);
}

FUNCTION vector repeated(double value) {
    vector all;
    EACH_PIECE all.pieces[i] = repeated_piece(value);
    return all;
}

FUNCTION vector product_of(vector a, vector b) {
    EACH_PIECE a.pieces[i] *= b.pieces[i];
    return a;
}

FUNCTION vector less_product(vector sum, vector a, vector b) {
    EACH_PIECE sum.pieces[i] = fused_less(a.pieces[i], b.pieces[i], sum.pieces[i]);
    return sum;
}

#endif

/* All loads come first, which lets a compiler use vectors. */
FUNCTION void add_block_column(GLOBAL const double *from, GLOBAL double *to) {
    double sums[SIDE];
    UNROLL
    for (int i = 0; i < SIDE; i++)
        sums[i] = to[i] + from[i];
    UNROLL
    for (int i = 0; i < SIDE; i++)
        to[i] = sums[i];
}

#endif
