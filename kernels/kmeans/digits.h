/* The sizes of exact sums, which the host must know too. fixed_point.h gives the idea. */
#ifndef KMEANS_DIGITS_H
#define KMEANS_DIGITS_H

#define DIGIT_BITS 21

/* A value's significand and about 17 bits of range fit in these. */
#define DIGITS_OF(real_bits) ((real_bits) == 32 ? 2 : 4)

/* A digit lies within +-2^20, so a 32-bit cell holds the sum of this many. */
#define CELL_CAPACITY 2047

/* Two digits lie within about 2^41. A limb of 64 bits holds those of this many points, even if it
 * has passed them on as carries before they leave. */
#define MOST_PAIRED_POINTS 2000000

/* The most values that `atomic` adds in the point type before it merges them in f64. */
#define FLOAT_CHAIN 1024

#endif
