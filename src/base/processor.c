#include "base/processor.h"

#include <glob.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/files.h"
#include "base/text.h"

static gb_short_text read_value(const char *folder, const char *name) {
    gb_short_text value = {""};
    char *path = g_strdup_printf("%s/%s", folder, name);
    gb_read_field(path, "", value.text, sizeof value.text);
    free(path);
    return value;
}

static long read_number(const char *folder, const char *name) {
    return strtol(read_value(folder, name).text, NULL, 10);
}

static void find_caches(const char *root, gb_processor *found) {
    char *cores = g_strdup_printf("%s/sys/devices/system/cpu/cpu", root);
    char *pattern = g_strdup_printf("%s[0-9]*/cache/index[0-9]*", cores);
    glob_t folders = {0};
    glob(pattern, GLOB_NOSORT, NULL, &folders);
    for (size_t i = 0; i < folders.gl_pathc; i++) {
        const char *folder = folders.gl_pathv[i];
        int level = (int)read_number(folder, "level");
        /* Every core that shares a cache lists it, and the first of them counts. */
        if (level < found->cache_level ||
            read_number(folder, "shared_cpu_list") != strtol(folder + strlen(cores), NULL, 10))
            continue;
        uint64_t bytes = (uint64_t)read_number(folder, "size") << 10;
        if (bytes == 0)
            continue;
        bool is_deeper = level > found->cache_level;
        found->caches = is_deeper ? 1 : found->caches + 1;
        found->cache_bytes = is_deeper || bytes > found->cache_bytes ? bytes : found->cache_bytes;
        found->cache_level = level;
    }
    globfree(&folders);
    free(pattern);
    free(cores);
}

/* Arm's cores have no names there, but a designer and a part, and one chip may mix several. */
static void name_arm_cores(const char *path, gb_processor *found) {
    FILE *file = fopen(path, "re");
    char line[256], designer[16] = "", part[16], name[sizeof found->name] = "";
    while (file && fgets(line, sizeof line, file)) {
        if (sscanf(line, "CPU implementer : %15s", designer) == 1 ||
            sscanf(line, "CPU part : %15s", part) != 1)
            continue;
        char *core = g_strdup_printf("%s/%s", designer, part);
        if (!strstr(name, core))
            gb_append_text(name, sizeof name, "%s%s", *name ? " + " : "Arm ", core);
        free(core);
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
    char *path = g_strdup_printf("%s/proc/cpuinfo", root);
    /* POWER's field, RISC-V's and x86's. */
    static const char *const fields[] = {"cpu\t", "uarch", "model name"};
    for (size_t i = 0; i < sizeof fields / sizeof *fields; i++)
        gb_read_field(path, fields[i], found.name, sizeof found.name);
    gb_read_field(path, "vendor_id", found.vendor, sizeof found.vendor);
    name_arm_cores(path, &found);
    free(path);
    find_caches(root, &found);
    return found;
}
