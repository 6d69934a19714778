/* JSON as benchmark tools write it and people save it. */
#ifndef GB_IMPORT_DOCUMENT_H
#define GB_IMPORT_DOCUMENT_H

#include "base/digest.h"
#include "base/status.h"
#include "results/records.h"

/* NaN and infinities, which JSON lacks, read as null. The digest ignores the layout. */
gb_status gb_read_document(const char *path, json_t **document, gb_digest *digest);

/* Loops over the items of a JSON list, which may be NULL or something else. */
// NOLINTBEGIN(bugprone-macro-parentheses): a declaration cannot have them.
#define GB_EACH_ITEM(item, list)                                                                   \
    for (size_t item##_place = 0; item##_place < json_array_size(list); item##_place++)            \
        for (json_t *item = json_array_get(list, item##_place); item; item = NULL)
// NOLINTEND(bugprone-macro-parentheses)

/* Whether both have the same under the key, or both lack it. */
bool gb_members_equal(const json_t *a, const json_t *b, const char *key);

/* Whether the object has this text under the key, in any letter case. */
bool gb_has_word(const json_t *object, const char *key, const char *word);

/* ---- What one file of another tool holds, in our terms ---- */

/* One repetition of one benchmark. */
typedef struct {
    const char *name, *command;
    const char *tool, *variant;
    const char *executable; /* its path, or "" */
    gb_device_info device;
    gb_result result;
    const char *message; /* why it is not ok */
    double nanoseconds;
    double bytes, items; /* of an iteration, or NaN */
} gb_reading;

/* Both append gb_reading, whose texts last as long as the document. */
gb_status gb_read_google_benchmark(const json_t *document, GArray *readings);
gb_status gb_read_nvbench(const json_t *document, GArray *readings);

#endif
