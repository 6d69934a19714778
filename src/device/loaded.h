/* A variant's code that a run cannot store: its plug-in, the libraries that it links, and the
 * modules and headers that it finds elsewhere. A result keeps their digests, as a JSON object by
 * path. */
#ifndef GB_DEVICE_LOADED_H
#define GB_DEVICE_LOADED_H

#include <gpubench/device.h>

#include "base/digest.h"

void gb_note_loaded(gb_device *device, const char *path);

/* All that a loaded library links, but not itself. */
void gb_note_linked(gb_device *device, const char *path);

/* NULL without any. The caller frees it. */
char *gb_loaded_json(const gb_device *device);

/* One that is here with other contents, or NULL. */
const char *gb_find_changed_file(const char *json);

/* Of their contents, wherever they lay. */
gb_digest gb_digest_of_loaded(const char *json);

#endif
