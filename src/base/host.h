/* Facts about the machine that this process runs on. */
#ifndef GB_BASE_HOST_H
#define GB_BASE_HOST_H

#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <time.h>

#include <gpubench/status.h>

/* A monotonic clock in nanoseconds. */
int64_t gb_now(void);
int64_t gb_read_clock(clockid_t clock); /* any other */

/* As memset, with all cores for a large block. */
void gb_fill_in_parallel(char *bytes, unsigned char byte, size_t size);

/* An environment variable, or the fallback if it is unset or empty. */
static inline const char *gb_variable_or(const char *name, const char *fallback) {
    const char *value = getenv(name);
    return value && *value ? value : fallback;
}

/* Physical memory, or the control group's limit where that is lower. */
uint64_t gb_host_memory(void);

/* What of that can be had without swapping. */
uint64_t gb_host_free_memory(void);

/* The variable by which a gate says that its other side needs as much at the same time. */
#define GB_SHARES_MEMORY "GPUBENCH_SHARES_MEMORY"

/* GB_UNSUPPORTED, saying how much `what` needs, if that is more than the host can give. */
gb_status gb_require_host_memory(const char *what, double bytes);

/* Has that refuse anything larger, until this is called with 0. */
void gb_ration_host_memory(uint64_t bytes);

/* The processor, as Linux describes it in /proc and /sys. */
typedef struct {
    char name[128], vendor[64]; /* or "unknown" */
    int cache_level, caches;    /* the last level that is listed, and how many caches it has */
    uint64_t cache_bytes;       /* of the largest of those */
} gb_processor;

/* `root` holds proc and sys; it is "" for this machine. */
gb_processor gb_read_processor(const char *root);
gb_processor gb_host_processor(void);

/* Of the last level, in all the caches that this process's threads can reach. */
uint64_t gb_host_cache_bytes(void);

/* The most memory that this process has had resident, mapped files included. */
int64_t gb_peak_resident_bytes(void);
void gb_forget_peak_resident(void);

/* The cores this process may use, and their numbers as "0-3,8". */
int gb_host_cores(void);
void gb_host_affinity(char *text, size_t size);

#endif
