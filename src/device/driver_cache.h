/* OpenCL drivers cache compiled programs themselves, but by keys that miss a rebuilt driver, and
 * PoCL aborts on a damaged file. So they get a folder for each stack digest, whose files we seal.
 * Keeping binaries ourselves would make PoCL compile twice. */
#ifndef GB_DEVICE_DRIVER_CACHE_H
#define GB_DEVICE_DRIVER_CACHE_H

#include <gpubench/status.h>

/* Drivers read this once, as they load. Fails if the folder cannot be written. */
gb_status gb_choose_driver_cache(const char *name);

/* Puts a digest beside each of PoCL's files that has none yet. */
void gb_seal_driver_cache(const char *name);

/* Also removes those that no longer match theirs, so that the driver makes them again. */
void gb_mend_driver_cache(const char *name);

#endif
