/* What the host needs to run k-means on the cpu device. The kernels have the names and arguments
 * of those in fused.cl and three_stage.cl. */
#ifndef KMEANS_CPU_KERNELS_H
#define KMEANS_CPU_KERNELS_H

#include <gpubench/device.h>

/* The counterpart of the defines in tile.h. */
typedef struct {
    int features, clusters, label_bytes;
    int64_t point_stride, feature_stride;
    bool exact, keeps_sums, prunes;
    bool always_prunes; /* also where gaps cost more than they save */
    bool keeps_tiles;   /* the filter's rounded points, from the first iteration on */
    int limbs, unit_limb;
    bool has_outliers; /* values above their feature's window of digits */
} kmeans_constants;

/* The frame of kept tiles: the squares of a length and of a feature that few points exceed, the
 * square of a feature that most do not, and then the centre from which they are taken. */
enum { KMEANS_KEPT_LENGTH, KMEANS_KEPT_FEATURE, KMEANS_KEPT_USUAL, KMEANS_KEPT_CENTRE };

typedef struct {
    const gb_cpu_kernel *kernels;
    size_t (*scratch_bytes)(const kmeans_constants *constants);
    /* What keeps_tiles takes, or 0 where it would not pay. */
    size_t (*kept_bytes)(const kmeans_constants *constants, int64_t points);
} kmeans_cpu_build;

extern const kmeans_cpu_build kmeans_plain_32, kmeans_avx2_32, kmeans_avx512_32;
extern const kmeans_cpu_build kmeans_plain_64, kmeans_avx2_64, kmeans_avx512_64;

#endif
