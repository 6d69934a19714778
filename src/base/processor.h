/* The processor, as Linux describes it in /proc and /sys. */
#ifndef GB_BASE_PROCESSOR_H
#define GB_BASE_PROCESSOR_H

#include <stdint.h>

typedef struct {
    char name[128], vendor[64]; /* or "unknown" */
    int cache_level, caches;    /* the last level that is listed, and how many caches it has */
    uint64_t cache_bytes;       /* of the largest of those */
} gb_processor;

/* `root` holds proc and sys; it is "" for this machine. */
gb_processor gb_read_processor(const char *root);

#endif
