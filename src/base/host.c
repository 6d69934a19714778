#include "base/host.h"

#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "base/numbers.h"
#include "base/text.h"

int64_t gb_now(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (int64_t)now.tv_sec * 1000000000 + now.tv_nsec;
}

const char *gb_variable_or(const char *name, const char *fallback) {
    const char *value = getenv(name);
    return value && *value ? value : fallback;
}

/* Copies the rest of the first line that starts with prefix; leaves text alone without one. */
static void find_line(const char *path, const char *prefix, char *text, size_t size) {
    FILE *file = fopen(path, "re");
    if (!file)
        return;
    char line[1024];
    while (fgets(line, sizeof line, file)) {
        if (strncmp(line, prefix, strlen(prefix)) == 0) {
            line[strcspn(line, "\n")] = '\0';
            const char *rest = line + strlen(prefix);
            gb_copy_text(text, size, rest + strspn(rest, " \t:"));
            break;
        }
    }
    fclose(file);
}

uint64_t gb_host_memory(void) {
    uint64_t memory = (uint64_t)sysconf(_SC_PHYS_PAGES) * (uint64_t)sysconf(_SC_PAGESIZE);
    char group[1024] = "/";
    find_line("/proc/self/cgroup", "0::", group, sizeof group);
    /* A limit on any enclosing group binds too. */
    for (char *end = group + strlen(group); end; end = strrchr(group, '/')) {
        *end = '\0';
        char *path = gb_format("/sys/fs/cgroup%s/memory.max", group);
        char limit_text[32] = "max";
        find_line(path, "", limit_text, sizeof limit_text);
        free(path);
        uint64_t limit = strtoull(limit_text, NULL, 10);
        if (limit && limit < memory)
            memory = limit;
    }
    return memory;
}

gb_status gb_require_host_memory(const char *what, double bytes) {
    /* A tenth is left to the system: the kernel kills rather than refuses when memory ends. */
    double usable = 0.9 * (double)gb_host_memory();
    if (bytes <= usable)
        return GB_OK;
    return gb_fail(GB_UNSUPPORTED, "%s needs %s of host memory, and %s is usable", what,
                   gb_bytes_text(bytes).text, gb_bytes_text(usable).text);
}

uint64_t gb_host_cache_bytes(void) {
    long second = sysconf(_SC_LEVEL2_CACHE_SIZE), third = sysconf(_SC_LEVEL3_CACHE_SIZE);
    int64_t largest = gb_most(second, third);
    return largest > 0 ? (uint64_t)largest : 32U << 20;
}

int64_t gb_peak_resident_bytes(void) {
    char kibibytes[32] = "0";
    find_line("/proc/self/status", "VmHWM", kibibytes, sizeof kibibytes);
    return 1024 * strtoll(kibibytes, NULL, 10);
}

static int allowed_cores(void) {
    cpu_set_t allowed;
    if (sched_getaffinity(0, sizeof allowed, &allowed))
        return (int)sysconf(_SC_NPROCESSORS_ONLN);
    return CPU_COUNT(&allowed);
}

/* Slurm allots cores, but binds a job to them only where it is set up to. */
int gb_host_cores(void) {
    const char *per_task = getenv("SLURM_CPUS_PER_TASK");
    const char *allotted = per_task ? per_task : getenv("SLURM_CPUS_ON_NODE");
    long count = allotted ? strtol(allotted, NULL, 10) : 0;
    return count > 0 && count < allowed_cores() ? (int)count : allowed_cores();
}

void gb_host_affinity(char *text, size_t size) {
    gb_copy_text(text, size, "unknown");
    find_line("/proc/self/status", "Cpus_allowed_list", text, size);
}

void gb_host_cpu_field(const char *field, char *text, size_t size) {
    gb_copy_text(text, size, "unknown");
    find_line("/proc/cpuinfo", field, text, size);
}
