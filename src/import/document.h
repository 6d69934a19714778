/* JSON as benchmark tools write it and people save it. */
#ifndef GB_IMPORT_DOCUMENT_H
#define GB_IMPORT_DOCUMENT_H

#include <stdbool.h>

#include <jansson.h>

#include "base/digest.h"
#include <gpubench/status.h>

/* NaN and infinities, which JSON lacks, read as null. The digest ignores the layout. */
gb_status gb_read_document(const char *path, json_t **document, gb_digest *digest);

/* What is absent, or of another type, reads as "" or NaN. The object may be NULL. */
const char *gb_member_text(const json_t *object, const char *key);
double gb_member_number(const json_t *object, const char *key);

/* Whether both have the same under the key, or both lack it. */
bool gb_members_equal(const json_t *a, const json_t *b, const char *key);

/* Whether the object has this text under the key, in any letter case. */
bool gb_has_word(const json_t *object, const char *key, const char *word);

#endif
