/* JSON as benchmark tools write it and people save it. */
#ifndef GB_IMPORT_DOCUMENT_H
#define GB_IMPORT_DOCUMENT_H

#include <stdbool.h>

#include <jansson.h>

#include "base/digest.h"
#include <gpubench/status.h>

/* NaN and infinities, which JSON lacks, read as null. The digest ignores the layout. */
gb_status gb_read_document(const char *path, json_t **document, gb_digest *digest);

/* Whether the object has this text under the key, in any letter case. */
bool gb_has_word(const json_t *object, const char *key, const char *word);

#endif
