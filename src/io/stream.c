/* The file passes through zlib, and then through libarchive for the other compressions. */
#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <archive.h>
#include <archive_entry.h>
#include <zlib.h>

#include "io/lines.h"

enum { BLOCK_BYTES = 1 << 16, GZIP_WINDOW_BITS = 16 + MAX_WBITS, DAMAGE_SEARCH_BYTES = 64 << 20 };

struct gb_decoder {
    bool has_started, is_gzip, is_within_member, has_ended;
    int read_error;     /* an errno, or 0 */
    const char *damage; /* or NULL */
    z_stream zlib;
    unsigned char raw[BLOCK_BYTES], unpacked[BLOCK_BYTES];
    struct archive *archive;
    int64_t supplied; /* bytes, to the archive */
};

/* A pipe may give a byte at a time, so this waits for a whole block. */
static void refill(int descriptor, struct gb_decoder *self) {
    ssize_t size = 0, got = 1;
    while (size < BLOCK_BYTES && got > 0)
        size += got = TEMP_FAILURE_RETRY(read(descriptor, self->raw + size, BLOCK_BYTES - size));
    self->read_error = got < 0 ? errno : self->read_error;
    self->zlib.next_in = self->raw;
    self->zlib.avail_in = got < 0 ? 0 : (uInt)size;
    if (!self->has_started && memcmp(self->raw, "\x1f\x8b\x08", 3) == 0)
        self->is_gzip = inflateInit2(&self->zlib, GZIP_WINDOW_BITS) == Z_OK;
    self->has_started = true;
}

/* Gives libarchive the file's next block, unpacked if it is gzip. libarchive does not check gzip's
 * CRC, and zlib's gzread takes a later member whose start is damaged for the end of the file. */
static la_ssize_t read_block(struct archive *archive, void *context, const void **block) {
    (void)archive;
    const gb_stream *stream = context;
    struct gb_decoder *self = stream->decoder;
    z_stream *zlib = &self->zlib;
    zlib->next_out = self->unpacked;
    zlib->avail_out = BLOCK_BYTES;
    while (zlib->avail_out > 0 && !self->damage && !self->read_error) {
        if (zlib->avail_in == 0 || !self->is_gzip)
            refill(stream->descriptor, self);
        if (!self->is_gzip || (zlib->avail_in == 0 && !self->is_within_member))
            break;
        int result = inflate(zlib, Z_NO_FLUSH);
        self->is_within_member = result != Z_STREAM_END;
        if (result == Z_STREAM_END)
            inflateReset(zlib);
        else if (result != Z_OK)
            self->damage = zlib->msg ? zlib->msg : "unexpected end of file";
    }
    *block = self->is_gzip ? self->unpacked : self->raw;
    la_ssize_t size = self->is_gzip ? BLOCK_BYTES - zlib->avail_out : zlib->avail_in;
    self->supplied += size;
    return self->damage || self->read_error ? -1 : size;
}

/* Without a cause, it gives the decoder's. */
static gb_status fail_to_decode(gb_stream *stream, const char *cause) {
    const struct gb_decoder *self = stream->decoder;
    stream->has_failed = true;
    if (self->read_error)
        return gb_fail(GB_BAD_INPUT, "cannot read %s: %s", stream->path,
                       strerror(self->read_error));
    cause = cause ? cause : self->damage ? self->damage : archive_error_string(self->archive);
    cause = cause ? cause : "it cannot be unpacked";
    return gb_refuse(stream->path, "the compressed data is truncated or damaged (%.*s)",
                     (int)strcspn(cause, "\n"), cause);
}

/* libarchive takes a later part of a bzip2 file whose start is damaged for the end. */
static gb_status check_end(gb_stream *stream) {
    struct gb_decoder *self = stream->decoder;
    self->has_ended = true;
    if (archive_filter_code(self->archive, 0) == ARCHIVE_FILTER_BZIP2 &&
        archive_filter_bytes(self->archive, -1) < self->supplied)
        return fail_to_decode(stream, "other bytes follow it");
    return self->damage || self->read_error ? fail_to_decode(stream, NULL) : GB_OK;
}

static gb_status decode(gb_stream *stream, char *bytes, size_t size, size_t *got) {
    while (*got < size && !stream->decoder->has_ended) {
        la_ssize_t part = archive_read_data(stream->decoder->archive, bytes + *got, size - *got);
        if (part < 0)
            return fail_to_decode(stream, NULL);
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
    if (archive_read_open(decoder->archive, stream, NULL, read_block, NULL) != ARCHIVE_OK)
        return fail_to_decode(stream, NULL);
    struct archive_entry *entry = NULL;
    int result = archive_read_next_header(decoder->archive, &entry);
    if (result == ARCHIVE_EOF)
        return gb_refuse(path, "the file is empty");
    if (result != ARCHIVE_OK)
        return fail_to_decode(stream, NULL);
    if (decoder->is_gzip)
        stream->compression = "gzip";
    else if (archive_filter_code(decoder->archive, 0) != ARCHIVE_FILTER_NONE)
        stream->compression = archive_filter_name(decoder->archive, 0);
    return read_start(stream);
}

gb_status gb_stream_open_zip(const char *path, const char *member, GPtrArray *names,
                             gb_stream *stream) {
    if (open_file(path, stream))
        return gb_failure();
    struct archive *archive = stream->decoder->archive;
    stream->compression = "zip";
    archive_read_support_format_zip_seekable(archive);
    if (archive_read_open_fd(archive, stream->descriptor, BLOCK_BYTES) != ARCHIVE_OK)
        return fail_to_decode(stream, "it is no whole zip archive");
    for (struct archive_entry *entry = NULL;;) {
        int result = archive_read_next_header(archive, &entry);
        if (result == ARCHIVE_EOF && !member)
            return GB_OK;
        if (result != ARCHIVE_OK && result != ARCHIVE_WARN)
            return fail_to_decode(stream, NULL);
        const char *name = archive_entry_pathname(entry);
        if (name && !member)
            g_ptr_array_add(names, g_strdup(name));
        else if (name && strcmp(name, member) == 0)
            return read_start(stream);
    }
}

void gb_stream_close(gb_stream *stream) {
    if (!stream->decoder)
        return;
    archive_read_free(stream->decoder->archive);
    inflateEnd(&stream->decoder->zlib);
    if (stream->descriptor >= 0)
        close(stream->descriptor);
    g_free(stream->decoder);
    *stream = (gb_stream){0};
}

gb_status gb_stream_read(gb_stream *stream, void *bytes, size_t size, size_t *got) {
    for (*got = 0; *got < size && (size_t)stream->position + *got < stream->start_bytes; ++*got)
        ((char *)bytes)[*got] = stream->start[stream->position + *got];
    if (decode(stream, bytes, size, got))
        return gb_failure();
    stream->position += (int64_t)*got;
    if (stream->position > GB_MAX_STREAM_BYTES)
        return gb_refuse(stream->path, "the contents exceed the limit of %s",
                         gb_bytes_text((double)GB_MAX_STREAM_BYTES).text);
    return GB_OK;
}

gb_status gb_stream_read_all(gb_stream *stream, void *bytes, size_t size, const char *what) {
    size_t got = 0;
    if (gb_stream_read(stream, bytes, size, &got))
        return gb_failure();
    if (got < size)
        return gb_refuse(stream->path, "the file is truncated: it ends within %s", what);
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
