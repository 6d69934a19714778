/* OpenCL drivers cache compiled programs themselves, but by keys that miss a rebuilt driver, and
 * PoCL aborts on a damaged file. So they get a folder for each stack digest, whose files we seal.
 * Keeping binaries ourselves would make PoCL compile twice. */
#ifndef GB_DEVICE_DRIVER_CACHE_H
#define GB_DEVICE_DRIVER_CACHE_H

#include <gpubench/status.h>

/* Drivers read this once, as they load. Fails if the folder cannot be written. */
gb_status gb_choose_driver_cache(const char *name);

/* A process holds the folder while its driver may write there. Leaving takes the descriptor that
 * entering gave, and puts a digest beside each file that PoCL wrote meanwhile. An older one that
 * has none may be damaged, and gets none. */
int gb_enter_driver_cache(const char *name);
void gb_leave_driver_cache(const char *name, int descriptor);

/* Removes the files that do not match their digests, so that the driver makes them again. If nobody
 * holds the folder, so go those with none, which a crash or a power cut left. */
void gb_mend_driver_cache(const char *name);

#endif
