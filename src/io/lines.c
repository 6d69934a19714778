#include "io/lines.h"

#include <stdio.h>

enum { BLOCK_BYTES = 1 << 16, MAX_KEPT_BYTES = 4 * GB_MAX_LINE_BYTES };

gb_status gb_fail_at(const char *path, int64_t line, const char *format, ...) {
    g_autofree char *cause = GB_FORMATTED(format);
    return line ? gb_fail(GB_BAD_INPUT, "%s:%" PRId64 ": %s", path, line, cause)
                : gb_refuse(path, "%s", cause);
}

static gb_status read_more(gb_lines *lines) {
    if (!lines->keeps_start) {
        g_string_erase(lines->buffer, 0, (gssize)lines->next);
        lines->next = 0;
    }
    size_t size = lines->buffer->len, got = 0;
    if (size > MAX_KEPT_BYTES)
        return gb_refuse(lines->stream->path, "no table starts within the first %s",
                         gb_bytes_text(MAX_KEPT_BYTES).text);
    g_string_set_size(lines->buffer, size + BLOCK_BYTES);
    gb_status status = gb_stream_read(lines->stream, lines->buffer->str + size, BLOCK_BYTES, &got);
    g_string_set_size(lines->buffer, size + got);
    lines->has_ended = got < BLOCK_BYTES;
    return status;
}

/* Reads on until the buffer holds the next line and all of its end. */
static gb_status find_line_end(gb_lines *lines, size_t *length) {
    const GString *buffer = lines->buffer;
    for (*length = 0;;) {
        *length += strcspn(buffer->str + lines->next + *length, "\r\n");
        if (*length > GB_MAX_LINE_BYTES)
            return gb_fail_at(lines->stream->path, lines->number + 1,
                              "the line is longer than the limit of %s",
                              gb_bytes_text(GB_MAX_LINE_BYTES).text);
        size_t end = lines->next + *length;
        if (end < buffer->len && buffer->str[end] == '\0')
            return gb_fail_at(
                lines->stream->path, lines->number + 1,
                "a NUL byte shows that this is not UTF-8 text; unpack a zip or tar archive, save a "
                "spreadsheet as CSV, and name a binary file .fvecs, .bin or .f32");
        if (end + 1 < buffer->len || lines->has_ended)
            return GB_OK;
        if (read_more(lines))
            return gb_failure();
    }
}

gb_status gb_lines_next(gb_lines *lines, gb_line *line) {
    *line = (gb_line){0};
    if (!lines->buffer) {
        lines->buffer = g_string_new(NULL);
        if (g_str_has_prefix(lines->stream->start, "\xff\xfe") ||
            g_str_has_prefix(lines->stream->start, "\xfe\xff"))
            return gb_fail(GB_BAD_INPUT, "%s is UTF-16 text; save it as UTF-8",
                           lines->stream->path);
    }
    size_t length = 0;
    if (find_line_end(lines, &length))
        return gb_failure();
    const char *text = lines->buffer->str;
    for (; strncmp(text + lines->next, "\xef\xbb\xbf", 3) == 0; length -= 3)
        lines->next += 3;
    if (lines->next == lines->buffer->len)
        return GB_OK;
    *line = (gb_line){.text = text + lines->next, .length = length};
    lines->next += length;
    lines->ends_in_number = !text[lines->next] && strchr("0123456789.", line->text[length - 1]);
    lines->next += text[lines->next] == '\r';
    lines->next += text[lines->next] == '\n';
    lines->number++;
    return GB_OK;
}

void gb_lines_free(gb_lines *lines) {
    if (lines->buffer)
        g_string_free(lines->buffer, true);
    *lines = (gb_lines){0};
}

gb_status gb_lines_check_gap(const gb_lines *lines, int64_t since) {
    if (lines->number - since <= GB_MAX_SKIPPED_LINES + 1)
        return GB_OK;
    return gb_fail_at(lines->stream->path, lines->number,
                      "more than the limit of %d lines in a row hold no values",
                      GB_MAX_SKIPPED_LINES);
}

void gb_lines_describe(const gb_lines *lines, int64_t comments, char note[GB_NOTE_SIZE]) {
    if (comments > 0)
        GB_NOTE(note, "; skipped %s", gb_counted(comments, "comment line").text);
    if (lines->ends_in_number)
        GB_NOTE(note, "; line %" PRId64 " has no end, so its last number may be cut short",
                lines->number);
}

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
    g_auto(gb_stream) stream = {0};
    gb_lines lines = {.stream = &stream};
    bool failed = gb_stream_open(path, &stream) || copy_lines(&lines, limit, out);
    if (failed)
        gb_stream_blame_damage(&stream);
    gb_lines_free(&lines);
    fclose(out);
    if (failed)
        g_clear_pointer(text, free);
    return failed ? gb_failure() : GB_OK;
}

gb_excerpt gb_excerpt_of(const char *text) {
    gb_excerpt excerpt = {{0}};
    size_t used = 0;
    while (text[used] && used + 8 < sizeof excerpt.text) {
        gunichar code = g_utf8_get_char_validated(text + used, -1);
        size_t length = g_unichar_validate(code) ? g_unichar_to_utf8(code, excerpt.text + used) : 1;
        if (!g_unichar_validate(code) || g_unichar_iscntrl(code))
            memset(excerpt.text + used, '?', length);
        used += length;
    }
    g_strlcpy(excerpt.text + used, text[used] ? "..." : "", sizeof "...");
    return excerpt;
}
