#include "device/libraries.h"

#include <dlfcn.h>
#include <link.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/text.h"

gb_status gb_library_load(const char *const *paths, const gb_symbol *symbols) {
    const char *const *path = paths;
    for (; *path && !dlopen(*path, RTLD_NOW | RTLD_GLOBAL); path++)
        if (path == paths)
            gb_fail(GB_UNSUPPORTED, "%s", dlerror());
    if (!*path)
        return GB_UNSUPPORTED;
    for (const gb_symbol *symbol = symbols; symbol->name; symbol++) {
        /* The global scope lets a preloaded tool such as Oclgrind stand in for the library. */
        void *address = dlsym(RTLD_DEFAULT, symbol->name);
        if (!address)
            return gb_fail(GB_UNSUPPORTED, "%s is too old: it lacks %s", *path, symbol->name);
        memcpy(symbol->function, &address, sizeof address);
    }
    return GB_OK;
}

static bool starts_with_any(const char *text, const char *const *prefixes) {
    for (; *prefixes; prefixes++)
        if (g_str_has_prefix(text, *prefixes))
            return true;
    return false;
}

bool gb_is_driver_variable(const char *assignment) {
    static const char *const prefixes[] = {"CUDA_",   "NVRTC_",        "OCL_",     "OCLGRIND_",
                                           "OPENCL_", "POCL_",         "RUSTICL_", "OMP_",
                                           "GOMP_",   "GPUBENCH_CPU_", NULL};
    return starts_with_any(assignment, prefixes);
}

static int add_library(struct dl_phdr_info *library, size_t size, void *facts) {
    (void)size;
    struct stat file;
    if (stat(library->dlpi_name, &file) == 0)
        gb_keep_text(facts, "%s %lld %lld.%ld", library->dlpi_name, (long long)file.st_size,
                     (long long)file.st_mtim.tv_sec, file.st_mtim.tv_nsec);
    return 0;
}

static int compare_texts(const void *a, const void *b) {
    return strcmp(*(char *const *)a, *(char *const *)b);
}

gb_digest gb_stack_digest(void) {
    /* These choose devices, threads and folders, and leave the compiled code as it is. */
    static const char *const harmless[] = {"OMP_",
                                           "GOMP_",
                                           "CUDA_VISIBLE_DEVICES=",
                                           "CUDA_DEVICE_ORDER=",
                                           "CUDA_CACHE_PATH=",
                                           "POCL_CACHE_DIR=",
                                           "GPUBENCH_CPU_",
                                           "POCL_MAX_PTHREAD_COUNT=",
                                           "POCL_CPU_MAX_CU_COUNT=",
                                           NULL};
    g_autoptr(GPtrArray) facts = gb_new_memory();
    dl_iterate_phdr(add_library, facts);
    for (char **variable = environ; *variable; variable++)
        if (gb_is_driver_variable(*variable) && !starts_with_any(*variable, harmless))
            gb_keep_text(facts, "%s", *variable);
    g_ptr_array_sort(facts, compare_texts);
    gb_digest digest = {""};
    for (size_t i = 0; i < facts->len; i++)
        digest = gb_digest_extend(digest, facts->pdata[i]);
    return digest;
}
