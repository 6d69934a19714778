#include "import/document.h"

#include "io/lines.h"

enum { LARGEST_DOCUMENT = 256 << 20 };

static size_t non_number_at(const char *text) {
    static const char *const words[] = {"-infinity", "infinity", "-inf", "inf", "-nan", "nan"};
    for (size_t i = 0; i < sizeof words / sizeof *words; i++)
        if (strncasecmp(text, words[i], strlen(words[i])) == 0)
            return strlen(words[i]);
    return 0;
}

/* The caller frees the copy, in which a word of three letters has become one of four. */
static char *with_nulls(const char *text) {
    char *copy = gb_new(strlen(text) / 3 * 4 + 4, 1), *end = copy;
    for (bool is_quoted = false; *text;) {
        size_t skipped = is_quoted || !strchr("-iInN", *text) ? 0 : non_number_at(text);
        size_t copied = skipped ? 0 : is_quoted && *text == '\\' && text[1] ? 2 : 1;
        is_quoted ^= *text == '"';
        end = skipped ? stpcpy(end, "null") : mempcpy(end, text, copied);
        text += skipped + copied;
    }
    return copy;
}

gb_status gb_read_document(const char *path, json_t **document, gb_digest *digest) {
    *document = NULL;
    g_autofree char *text = NULL;
    if (gb_read_text_file(path, LARGEST_DOCUMENT, &text))
        return gb_failure();
    g_autofree char *strict = with_nulls(text);
    json_error_t error = {.line = -1};
    json_auto_t *read = json_loads(strict, JSON_DECODE_INT_AS_REAL, &error);
    if (!read && error.line >= 0)
        return gb_fail_at(path, error.line, "this is not valid JSON: %.*s",
                          (int)strcspn(error.text, "\n"), error.text);
    g_autofree char *canonical = read ? json_dumps(read, JSON_COMPACT | JSON_SORT_KEYS) : NULL;
    if (!canonical)
        return gb_fail(GB_FAILED, "cannot read %s: out of memory", path);
    *digest = gb_digest_bytes(canonical, strlen(canonical));
    *document = json_incref(read);
    return GB_OK;
}

bool gb_members_equal(const json_t *a, const json_t *b, const char *key) {
    const json_t *first = json_object_get(a, key), *second = json_object_get(b, key);
    return first == second || json_equal(first, second);
}

bool gb_has_word(const json_t *object, const char *key, const char *word) {
    return strcasecmp(gb_member_text(object, key), word) == 0;
}
