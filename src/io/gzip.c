#include "io/gzip.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

enum { GZIP_WINDOW_BITS = 16 + MAX_WBITS };

/* A pipe may give a byte at a time, so this waits for a whole block. */
static bool refill(gb_gzip *gzip) {
    size_t size = 0;
    while (size < sizeof gzip->raw) {
        ssize_t got =
            TEMP_FAILURE_RETRY(read(gzip->descriptor, gzip->raw + size, sizeof gzip->raw - size));
        if (got < 0) {
            gzip->read_error = errno;
            return false;
        }
        if (got == 0)
            break;
        size += (size_t)got;
    }
    gzip->zlib.next_in = gzip->raw;
    gzip->zlib.avail_in = (uInt)size;
    return true;
}

static void unpack_some(gb_gzip *gzip) {
    int result = inflate(&gzip->zlib, Z_NO_FLUSH);
    gzip->is_within_member = result != Z_STREAM_END;
    if (result == Z_STREAM_END)
        inflateReset(&gzip->zlib);
    else if (result != Z_OK)
        gzip->damage = gzip->zlib.msg ? gzip->zlib.msg : "unexpected end of file";
}

ssize_t gb_gzip_next(gb_gzip *gzip, const void **block) {
    z_stream *zlib = &gzip->zlib;
    zlib->next_out = gzip->unpacked;
    zlib->avail_out = sizeof gzip->unpacked;
    while (zlib->avail_out > 0 && !gzip->damage) {
        if (zlib->avail_in == 0 && !refill(gzip))
            return -1;
        if (!gzip->has_started && memcmp(gzip->raw, "\x1f\x8b\x08", 3) == 0)
            gzip->is_packed = inflateInit2(zlib, GZIP_WINDOW_BITS) == Z_OK;
        gzip->has_started = true;
        if (!gzip->is_packed) {
            ssize_t size = zlib->avail_in;
            zlib->avail_in = 0;
            *block = gzip->raw;
            return size;
        }
        if (zlib->avail_in == 0 && !gzip->is_within_member)
            break;
        unpack_some(gzip);
    }
    *block = gzip->unpacked;
    return gzip->damage ? -1 : zlib->next_out - gzip->unpacked;
}

void gb_gzip_free(gb_gzip *gzip) {
    if (gzip->is_packed)
        inflateEnd(&gzip->zlib);
}
