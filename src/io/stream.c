/* The file passes through zlib, and then through libarchive for the other compressions. */
#include "io/stream.h"

#include <errno.h>
#include <fcntl.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/types.h>
#include <unistd.h>

#include <archive.h>
#include <archive_entry.h>
#include <zlib.h>

#include "base/alloc.h"
#include "base/text.h"
#include "io/input.h"

/* ---- gzip ---- */

/* A descriptor's bytes, unpacked if they are gzip. libarchive does not check gzip's CRC, and zlib's
 * gzread takes a later member whose start is damaged for the end of the file. */

enum { BLOCK_BYTES = 1 << 16, GZIP_WINDOW_BITS = 16 + MAX_WBITS };

/* Start one as zeros with its descriptor, which stays the caller's. */
typedef struct {
    int descriptor;
    bool has_started, is_packed, is_within_member;
    int read_error;     /* an errno, or 0 */
    const char *damage; /* or NULL */
    z_stream zlib;
    unsigned char raw[BLOCK_BYTES], unpacked[BLOCK_BYTES];
} gzip_reader;

/* A pipe may give a byte at a time, so this waits for a whole block. */
static bool refill(gzip_reader *gzip) {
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

static void unpack_some(gzip_reader *gzip) {
    int result = inflate(&gzip->zlib, Z_NO_FLUSH);
    gzip->is_within_member = result != Z_STREAM_END;
    if (result == Z_STREAM_END)
        inflateReset(&gzip->zlib);
    else if (result != Z_OK)
        gzip->damage = gzip->zlib.msg ? gzip->zlib.msg : "unexpected end of file";
}

/* The size of the next block: 0 at the end, and -1 for a read error or damage. */
static ssize_t next_gzip_block(gzip_reader *gzip, const void **block) {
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

/* ---- The other compressions, and zip ---- */

enum { DAMAGE_SEARCH_BYTES = 64 << 20 };

struct gb_decoder {
    gzip_reader gzip;
    struct archive *archive;
    int64_t supplied; /* bytes, to the archive */
    bool has_ended;
};

static la_ssize_t read_block(struct archive *archive, void *context, const void **block) {
    (void)archive;
    struct gb_decoder *decoder = context;
    ssize_t size = next_gzip_block(&decoder->gzip, block);
    decoder->supplied += size > 0 ? size : 0;
    return size;
}

static gb_status fail_as_damaged(gb_stream *stream, const char *cause) {
    stream->has_failed = true;
    cause = cause ? cause : "it cannot be unpacked";
    return gb_fail(GB_BAD_INPUT, "%s: the compressed data is truncated or damaged (%.*s)",
                   stream->path, (int)strcspn(cause, "\n"), cause);
}

static gb_status fail_to_decode(gb_stream *stream) {
    const gzip_reader *gzip = &stream->decoder->gzip;
    stream->has_failed = true;
    if (gzip->read_error)
        return gb_fail(GB_BAD_INPUT, "cannot read %s: %s", stream->path,
                       strerror(gzip->read_error));
    return fail_as_damaged(stream, gzip->damage ? gzip->damage
                                                : archive_error_string(stream->decoder->archive));
}

/* libarchive takes a later part of a bzip2 file whose start is damaged for the end. */
static gb_status check_end(gb_stream *stream) {
    struct gb_decoder *decoder = stream->decoder;
    decoder->has_ended = true;
    if (archive_filter_code(decoder->archive, 0) == ARCHIVE_FILTER_BZIP2 &&
        archive_filter_bytes(decoder->archive, -1) < decoder->supplied)
        return fail_as_damaged(stream, "other bytes follow it");
    return decoder->gzip.damage || decoder->gzip.read_error ? fail_to_decode(stream) : GB_OK;
}

static gb_status decode(gb_stream *stream, char *bytes, size_t size, size_t *got) {
    while (*got < size && !stream->decoder->has_ended) {
        la_ssize_t part = archive_read_data(stream->decoder->archive, bytes + *got, size - *got);
        if (part < 0)
            return fail_to_decode(stream);
        if (part == 0)
            return check_end(stream);
        *got += (size_t)part;
    }
    return GB_OK;
}

static gb_status open_file(const char *path, gb_stream *stream) {
    *stream = (gb_stream){.path = path, .decoder = gb_new(1, sizeof *stream->decoder)};
    stream->descriptor = open(path, O_RDONLY | O_CLOEXEC);
    struct stat info;
    if (stream->descriptor < 0 || fstat(stream->descriptor, &info))
        return gb_fail(GB_BAD_INPUT, "cannot read %s: %s", path, strerror(errno));
    if (S_ISDIR(info.st_mode))
        return gb_fail(GB_BAD_INPUT, "%s is a folder; name a file in it", path);
    stream->is_mappable = S_ISREG(info.st_mode);
    stream->file_bytes = info.st_size;
    stream->decoder->gzip.descriptor = stream->descriptor;
    stream->decoder->archive = archive_read_new();
    return stream->decoder->archive ? GB_OK
                                    : gb_fail(GB_FAILED, "cannot read %s: out of memory", path);
}

static gb_status read_start(gb_stream *stream) {
    stream->is_mappable &= !stream->compression;
    return decode(stream, stream->start, sizeof stream->start - 1, &stream->start_bytes);
}

gb_status gb_stream_open(const char *path, gb_stream *stream) {
    if (open_file(path, stream))
        return gb_failure();
    struct gb_decoder *decoder = stream->decoder;
    archive_read_support_filter_bzip2(decoder->archive);
    archive_read_support_filter_xz(decoder->archive);
    archive_read_support_filter_zstd(decoder->archive);
    archive_read_support_format_empty(decoder->archive);
    archive_read_support_format_raw(decoder->archive);
    if (archive_read_open(decoder->archive, decoder, NULL, read_block, NULL) != ARCHIVE_OK)
        return fail_to_decode(stream);
    struct archive_entry *entry = NULL;
    int result = archive_read_next_header(decoder->archive, &entry);
    if (result == ARCHIVE_EOF)
        return gb_fail(GB_BAD_INPUT, "%s: the file is empty", stream->path);
    if (result != ARCHIVE_OK)
        return fail_to_decode(stream);
    if (decoder->gzip.is_packed)
        stream->compression = "gzip";
    else if (archive_filter_code(decoder->archive, 0) != ARCHIVE_FILTER_NONE)
        stream->compression = archive_filter_name(decoder->archive, 0);
    return read_start(stream);
}

/* Stops at the member of that name, or else lists them all. */
static gb_status walk_zip(gb_stream *stream, const char *member, GPtrArray *names) {
    struct archive *archive = stream->decoder->archive;
    stream->compression = "zip";
    archive_read_support_format_zip_seekable(archive);
    if (archive_read_open_fd(archive, stream->descriptor, BLOCK_BYTES) != ARCHIVE_OK)
        return fail_as_damaged(stream, "it is no whole zip archive");
    for (struct archive_entry *entry = NULL;;) {
        int result = archive_read_next_header(archive, &entry);
        if (result == ARCHIVE_EOF && !member)
            return GB_OK;
        if (result != ARCHIVE_OK && result != ARCHIVE_WARN)
            return fail_to_decode(stream);
        const char *name = archive_entry_pathname(entry);
        if (name && member && strcmp(name, member) == 0)
            return GB_OK;
        if (name && names)
            g_ptr_array_add(names, g_strdup(name));
    }
}

gb_status gb_stream_open_member(const char *path, const char *member, gb_stream *stream) {
    return open_file(path, stream) || walk_zip(stream, member, NULL) ? gb_failure()
                                                                     : read_start(stream);
}

gb_status gb_list_members(const char *path, GPtrArray *names) {
    gb_stream stream;
    gb_status status = open_file(path, &stream) ? gb_failure() : walk_zip(&stream, NULL, names);
    gb_stream_close(&stream);
    return status;
}

void gb_stream_close(gb_stream *stream) {
    struct gb_decoder *decoder = stream->decoder;
    if (decoder)
        archive_read_free(decoder->archive);
    if (decoder && decoder->gzip.is_packed)
        inflateEnd(&decoder->gzip.zlib);
    if (stream->descriptor >= 0)
        close(stream->descriptor);
    free(decoder);
    *stream = (gb_stream){.descriptor = -1};
}

gb_status gb_stream_read(gb_stream *stream, void *bytes, size_t size, size_t *got) {
    for (*got = 0; *got < size && (size_t)stream->position + *got < stream->start_bytes; ++*got)
        ((char *)bytes)[*got] = stream->start[stream->position + *got];
    if (decode(stream, bytes, size, got))
        return gb_failure();
    stream->position += (int64_t)*got;
    if (stream->position > GB_MAX_STREAM_BYTES)
        return gb_fail(GB_BAD_INPUT, "%s: the contents exceed the limit of %s", stream->path,
                       gb_bytes_text((double)GB_MAX_STREAM_BYTES).text);
    return GB_OK;
}

gb_status gb_stream_read_all(gb_stream *stream, void *bytes, size_t size, const char *what) {
    size_t got = 0;
    if (gb_stream_read(stream, bytes, size, &got))
        return gb_failure();
    if (got < size)
        return gb_fail(GB_BAD_INPUT, "%s: the file is truncated: it ends within %s", stream->path,
                       what);
    return GB_OK;
}

void gb_stream_blame_damage(gb_stream *stream) {
    if (!stream->compression || stream->has_failed)
        return;
    char block[BLOCK_BYTES];
    size_t got = sizeof block;
    for (size_t total = 0; got > 0 && total < DAMAGE_SEARCH_BYTES; total += got)
        if (gb_stream_read(stream, block, sizeof block, &got))
            return;
}
