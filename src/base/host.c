#include "base/host.h"

#include <glob.h>
#include <omp.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/files.h"
#include "base/numbers.h"
#include "base/text.h"

int64_t gb_read_clock(clockid_t clock) {
    struct timespec now;
    clock_gettime(clock, &now);
    return (int64_t)now.tv_sec * 1000000000 + now.tv_nsec;
}

int64_t gb_now(void) {
    return gb_read_clock(CLOCK_MONOTONIC);
}

void gb_fill_in_parallel(char *bytes, unsigned char byte, size_t size) {
    const size_t block = 1 << 20;
#pragma omp parallel for if (size > 4 * block)
    for (size_t first = 0; first < size; first += block)
        memset(bytes + first, byte, MIN(size - first, block));
}

/* What starts the rest of a file's first line with that prefix, or 0. */
static int64_t read_number(const char *folder, const char *name, const char *prefix) {
    g_autofree char *path = g_strconcat(folder, "/", name, NULL);
    char text[32] = "";
    gb_read_field(path, prefix, text, sizeof text);
    return strtoll(text, NULL, 10);
}

uint64_t gb_host_memory(void) {
    uint64_t memory = (uint64_t)sysconf(_SC_PHYS_PAGES) * (uint64_t)sysconf(_SC_PAGESIZE);
    char group[1024] = "/";
    gb_read_field("/proc/self/cgroup", "0::", group, sizeof group);
    /* A limit on any enclosing group binds too. */
    for (char *end = group + strlen(group); end; end = strrchr(group, '/')) {
        *end = '\0';
        g_autofree char *folder = g_strconcat("/sys/fs/cgroup", group, NULL);
        uint64_t limit = read_number(folder, "memory.max", "");
        if (limit && limit < memory)
            memory = limit;
    }
    return memory;
}

uint64_t gb_host_free_memory(void) {
    char kibibytes[32] = "";
    gb_read_field("/proc/meminfo", "MemAvailable", kibibytes, sizeof kibibytes);
    int64_t all = (int64_t)gb_host_memory();
    return *kibibytes ? gb_min(all, 1024 * strtoll(kibibytes, NULL, 10)) : all;
}

static uint64_t ration;

void gb_ration_host_memory(uint64_t bytes) {
    ration = bytes;
}

gb_status gb_require_host_memory(const char *what, double bytes) {
    /* A tenth is left to the system: the kernel kills rather than refuses when memory ends. */
    double share = *gb_variable_or(GB_SHARES_MEMORY, "") ? 0.4 : 0.9;
    double usable = ration ? (double)ration : share * (double)gb_host_memory();
    if (bytes <= usable)
        return GB_OK;
    return gb_fail(GB_UNSUPPORTED, "%s needs %s of host memory, and %s is usable", what,
                   gb_bytes_text(bytes).text, gb_bytes_text(usable).text);
}

gb_processor gb_host_processor(void) {
    static gb_processor host;
    if (!*host.name)
        host = gb_read_processor("");
    return host;
}

uint64_t gb_host_cache_bytes(void) {
    gb_processor host = gb_host_processor();
    /* Each thread may have a cache of its own. */
    int64_t listed = (int64_t)host.cache_bytes * gb_min(host.caches, omp_get_max_threads());
    int64_t third = gb_max(sysconf(_SC_LEVEL3_CACHE_SIZE), host.cache_level >= 3 ? listed : 0);
    /* Arm's system cache, behind the cores' second level, is often not listed at all. */
    return third > 0 ? (uint64_t)third : (uint64_t)listed + (32U << 20);
}

int64_t gb_peak_resident_bytes(void) {
    return 1024 * read_number("/proc/self", "status", "VmHWM");
}

void gb_forget_peak_resident(void) {
    FILE *file = fopen("/proc/self/clear_refs", "we");
    if (!file)
        return;
    fputs("5", file);
    fclose(file);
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
    gb_read_field("/proc/self/status", "Cpus_allowed_list", text, size);
}

/* ---- The processor ---- */

static void find_caches(const char *root, gb_processor *found) {
    g_autofree char *cores = g_strdup_printf("%s/sys/devices/system/cpu/cpu", root);
    g_autofree char *pattern = g_strdup_printf("%s[0-9]*/cache/index[0-9]*", cores);
    glob_t folders = {0};
    glob(pattern, GLOB_NOSORT, NULL, &folders);
    for (size_t i = 0; i < folders.gl_pathc; i++) {
        const char *folder = folders.gl_pathv[i];
        int level = (int)read_number(folder, "level", "");
        /* Every core that shares a cache lists it, and the first of them counts. */
        if (level < found->cache_level ||
            read_number(folder, "shared_cpu_list", "") != strtol(folder + strlen(cores), NULL, 10))
            continue;
        uint64_t bytes = (uint64_t)read_number(folder, "size", "") << 10;
        if (bytes == 0)
            continue;
        bool is_deeper = level > found->cache_level;
        found->caches = is_deeper ? 1 : found->caches + 1;
        found->cache_bytes = is_deeper || bytes > found->cache_bytes ? bytes : found->cache_bytes;
        found->cache_level = level;
    }
    globfree(&folders);
}

/* Arm's cores have no names there, but a designer and a part, and one chip may mix several. */
static void name_arm_cores(const char *path, gb_processor *found) {
    FILE *file = fopen(path, "re");
    char line[256], designer[16] = "", part[16], name[sizeof found->name] = "";
    while (file && fgets(line, sizeof line, file)) {
        if (sscanf(line, "CPU implementer : %15s", designer) == 1 ||
            sscanf(line, "CPU part : %15s", part) != 1)
            continue;
        g_autofree char *core = g_strdup_printf("%s/%s", designer, part);
        if (!strstr(name, core))
            gb_append_text(name, sizeof name, "%s%s", *name ? " + " : "Arm ", core);
    }
    if (file)
        fclose(file);
    if (*name) {
        gb_copy_text(found->name, sizeof found->name, name);
        gb_copy_text(found->vendor, sizeof found->vendor, designer);
    }
}

gb_processor gb_read_processor(const char *root) {
    gb_processor found = {.name = "unknown", .vendor = "unknown"};
    g_autofree char *path = g_strdup_printf("%s/proc/cpuinfo", root);
    /* POWER's field, RISC-V's and x86's. */
    static const char *const fields[] = {"cpu\t", "uarch", "model name"};
    for (size_t i = 0; i < sizeof fields / sizeof *fields; i++)
        gb_read_field(path, fields[i], found.name, sizeof found.name);
    gb_read_field(path, "vendor_id", found.vendor, sizeof found.vendor);
    name_arm_cores(path, &found);
    find_caches(root, &found);
    return found;
}
