/* The buffers of kernels/kmeans/cpu/kept.h. */
#ifndef KMEANS_KEPT_H
#define KMEANS_KEPT_H

#include <gpubench/array.h>
#include <gpubench/device.h>

typedef struct {
    gb_buffer *frame, *tiles;
} kmeans_kept;

/* Whether tiles of so many bytes leave as much memory again, beside the points and all else. */
bool kmeans_can_keep(const gb_device *device, const gb_array *points, size_t bytes, double others);

gb_status kmeans_open_kept(gb_device *device, const gb_array *points, size_t bytes,
                           kmeans_kept *kept);

#endif
