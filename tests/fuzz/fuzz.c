#include "fuzz.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/files.h"
#include "base/text.h"

static char *folder;
static int64_t files_read;

void fuzz_require(bool holds, const char *promise) {
    if (holds)
        return;
    fprintf(stderr, "broken promise: %s\nlast message: %s\n", promise, gb_error_message());
    abort();
}

static void remove_folder(void) {
    gb_remove_folder(folder);
}

static gb_status save_and_read(fuzz_reader *read, const char *name, const void *bytes, size_t size,
                               gb_digest *digest) {
    if (!folder)
        fuzz_require(!gb_temporary_folder(&folder) && !atexit(remove_folder), "a folder is made");
    char *path = g_strdup_printf("%s/%s", folder, name);
    FILE *file = fopen(path, "wbe");
    fuzz_require(file && fwrite(bytes, 1, size, file) == size && !fclose(file), "a file is saved");
    gb_status status = read(path, digest);
    if (status) {
        fuzz_require(status == GB_BAD_INPUT || status == GB_UNSUPPORTED, "the file is blamed");
        fuzz_require(status == GB_UNSUPPORTED || strstr(gb_error_message(), path),
                     "a refusal names the file");
        fuzz_require(!strchr(gb_error_message(), '\n') || memmem(bytes, size, "\\", 1),
                     "a refusal is one line, unless it quotes an escaped line end");
    }
    files_read += !status;
    remove(path);
    free(path);
    return status;
}

void fuzz_bytes(fuzz_reader *read, const char *name, const uint8_t *bytes, size_t size) {
    save_and_read(read, name, bytes, size, &(gb_digest){""});
}

/* Compressed data starts with a control byte or holds a NUL. */
static bool is_plain_unix_text(const uint8_t *bytes, size_t size) {
    return size > 0 && *bytes != 0xef && *bytes != 0x1f && !memchr(bytes, '\r', size) &&
           !memchr(bytes, '\0', size) && !memmem(bytes, size, "BZh", 3) &&
           !memmem(bytes, size, "\xb5\x2f\xfd", 3);
}

void fuzz_text(fuzz_reader *read, const char *name, const uint8_t *bytes, size_t size) {
    gb_digest clean = {""}, saved = {""};
    if (save_and_read(read, name, bytes, size, &clean) || !is_plain_unix_text(bytes, size))
        return;
    char *text = gb_new(2 * size + 4, 1), *end = stpcpy(text, "\xef\xbb\xbf");
    for (size_t i = 0; i < size; i++) {
        if (bytes[i] == '\n')
            *end++ = '\r';
        *end++ = (char)bytes[i];
    }
    fuzz_require(!save_and_read(read, name, text, end - text, &saved) &&
                     gb_digest_equal(clean, saved),
                 "a byte-order mark and CRLF change nothing");
    free(text);
}

int64_t fuzz_files_read(void) {
    return files_read;
}
