/* JSON as benchmark tools write it and people save it. */
#ifndef GB_IMPORT_DOCUMENT_H
#define GB_IMPORT_DOCUMENT_H

#include <jansson.h>

#include "base/digest.h"
#include "base/text.h"
#include "results/records.h"

/* NaN and infinities, which JSON lacks, read as null. The digest ignores the layout. */
gb_status gb_read_document(const char *path, json_t **document, gb_digest *digest);

/* What is absent, or of another type, reads as "" or NaN. The object may be NULL. */
const char *gb_member_text(const json_t *object, const char *key);
double gb_member_number(const json_t *object, const char *key);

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

/* Both append gb_reading, whose texts lie in the document or in the memory. */
gb_status gb_read_google_benchmark(const json_t *document, GPtrArray *memory, GArray *readings);
gb_status gb_read_nvbench(const json_t *document, GPtrArray *memory, GArray *readings);

#endif
