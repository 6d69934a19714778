/* Kernel text as a compiler gets it. */
#ifndef GB_DEVICE_SOURCE_H
#define GB_DEVICE_SOURCE_H

#include <gpubench/device.h>

#include "base/alloc.h"

/* The defines, then the file with its quoted includes written out, so that one digest covers all
 * and no include path is needed. #line keeps the compiler's messages true. Files in folder, which
 * may be NULL, replace the embedded ones, and their names are added to `used`. The caller frees the
 * text. */
gb_status gb_source_text(const gb_source *source, const char *folder, GPtrArray *used, char **text);

#endif
