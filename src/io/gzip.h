/* A descriptor's bytes, unpacked if they are gzip. libarchive does not check gzip's CRC, and zlib's
 * gzread takes a later member whose start is damaged for the end of the file. */
#ifndef GB_IO_GZIP_H
#define GB_IO_GZIP_H

#include <stdbool.h>
#include <sys/types.h>

#include <zlib.h>

enum { GB_GZIP_BLOCK_BYTES = 1 << 16 };

/* Start one as zeros with its descriptor, which stays the caller's. */
typedef struct {
    int descriptor;
    bool has_started, is_packed, is_within_member;
    int read_error;     /* an errno, or 0 */
    const char *damage; /* or NULL */
    z_stream zlib;
    unsigned char raw[GB_GZIP_BLOCK_BYTES], unpacked[GB_GZIP_BLOCK_BYTES];
} gb_gzip;

/* The size of the next block: 0 at the end, and -1 for a read error or damage. */
ssize_t gb_gzip_next(gb_gzip *gzip, const void **block);
void gb_gzip_free(gb_gzip *gzip);

#endif
