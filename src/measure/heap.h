/* The worker's own memory, where a plug-in may keep what no buffer shows. */
#ifndef GB_MEASURE_HEAP_H
#define GB_MEASURE_HEAP_H

#include "device/audit.h"

/* Overwrites the needle with garbage wherever it stands, but for the spared bytes. */
void gb_erase_from_heap(const gb_needle *needle, const void *spared, size_t spared_bytes);

#endif
