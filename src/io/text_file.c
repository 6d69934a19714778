#include "io/text_file.h"

#include <stdio.h>
#include <stdlib.h>

#include "base/text.h"
#include "io/lines.h"

static gb_status copy_lines(gb_lines *lines, size_t limit, FILE *out) {
    const char *path = lines->stream->path;
    for (int64_t last_filled = 0;;) {
        gb_line line;
        if (gb_lines_next(lines, &line) || gb_lines_check_gap(lines, last_filled))
            return gb_failure();
        if ((size_t)lines->stream->position > limit)
            return gb_fail(GB_BAD_INPUT, "%s is larger than the limit of %s", path,
                           gb_bytes_text((double)limit).text);
        if (!line.text)
            return GB_OK;
        if (fwrite(line.text, 1, line.length, out) != line.length || fputc('\n', out) == EOF)
            return gb_fail(GB_FAILED, "cannot read %s: out of memory", path);
        last_filled = line.length ? lines->number : last_filled;
    }
}

gb_status gb_read_text_file(const char *path, size_t limit, char **text) {
    size_t size = 0;
    FILE *out = open_memstream(text, &size);
    gb_stream stream;
    gb_lines lines = {.stream = &stream};
    bool failed = gb_stream_open(path, &stream) || copy_lines(&lines, limit, out);
    if (failed)
        gb_stream_blame_damage(&stream);
    gb_lines_free(&lines);
    gb_stream_close(&stream);
    fclose(out);
    if (!failed)
        return GB_OK;
    free(*text);
    *text = NULL;
    return gb_failure();
}
