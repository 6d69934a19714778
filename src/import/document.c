#include "import/document.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "base/text.h"
#include "data/lines.h"

enum { LARGEST_DOCUMENT = 256 << 20 };

static size_t non_number_at(const char *text, size_t room) {
    static const char *const words[] = {"-infinity", "infinity", "-inf", "inf", "-nan", "nan"};
    for (size_t i = 0; i < sizeof words / sizeof *words; i++)
        if (strlen(words[i]) <= room && strncasecmp(text, words[i], strlen(words[i])) == 0)
            return strlen(words[i]);
    return 0;
}

/* A string never spans lines. */
static void copy_line(gb_line line, FILE *out) {
    bool is_quoted = false;
    for (size_t i = 0; i < line.length;) {
        const char *at = line.text + i;
        size_t skipped =
            is_quoted || !strchr("-iInN", *at) ? 0 : non_number_at(at, line.length - i);
        size_t copied = skipped ? 0 : is_quoted && *at == '\\' && i + 1 < line.length ? 2 : 1;
        is_quoted ^= *at == '"';
        fwrite(skipped ? "null" : at, 1, skipped ? strlen("null") : copied, out);
        i += skipped + copied;
    }
    fputc('\n', out);
}

static gb_status copy_text(gb_stream *stream, FILE *out) {
    gb_lines lines = {.stream = stream};
    gb_line line;
    gb_status status;
    while (!(status = gb_lines_next(&lines, &line)) && line.text &&
           stream->position <= LARGEST_DOCUMENT)
        copy_line(line, out);
    gb_lines_free(&lines);
    if (!status && stream->position > LARGEST_DOCUMENT)
        return gb_fail(GB_BAD_INPUT, "%s is larger than the limit of %s", stream->path,
                       gb_bytes_text(LARGEST_DOCUMENT).text);
    return status;
}

gb_status gb_read_document(const char *path, json_t **document, gb_digest *digest) {
    char *text = NULL;
    size_t size = 0;
    FILE *out = open_memstream(&text, &size);
    gb_stream stream;
    gb_status status = gb_stream_open(path, &stream) ? gb_failure() : copy_text(&stream, out);
    gb_stream_close(&stream);
    fclose(out);
    json_error_t error;
    *document = status ? NULL : json_loadb(text, size, JSON_DECODE_INT_AS_REAL, &error);
    *digest = gb_digest_bytes(text, size);
    free(text);
    if (!status && !*document)
        return gb_fail(GB_BAD_INPUT, "%s:%d: this is not valid JSON: %s", path, error.line,
                       error.text);
    return status;
}
