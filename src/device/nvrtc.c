#include "device/nvrtc.h"

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/files.h"
#include "device/libraries.h"

static struct {
    int (*Version)(int *major, int *minor);
    int (*GetNumSupportedArchs)(int *count);
    int (*GetSupportedArchs)(int *architectures);
    const char *(*GetErrorString)(int error);
    int (*CreateProgram)(void **program, const char *text, const char *name, int header_count,
                         const char *const *headers, const char *const *header_names);
    int (*DestroyProgram)(void **program);
    int (*CompileProgram)(void *program, int option_count, const char *const *options);
    int (*GetProgramLogSize)(void *program, size_t *size);
    int (*GetProgramLog)(void *program, char *log);
    int (*GetCUBINSize)(void *program, size_t *size);
    int (*GetCUBIN)(void *program, char *cubin);
} nvrtc;

#define SYMBOL(name)                                                                               \
    { "nvrtc" #name, &nvrtc.name }

/* NVRTC looks for this library on the library path alone, even when it lies right beside it. */
static void load_builtins(void) {
    Dl_info library;
    if (!dladdr(dlsym(RTLD_DEFAULT, "nvrtcVersion"), &library))
        return;
    const char *path = library.dli_fname;
    char *builtins = g_strdup_printf("%.*slibnvrtc-builtins.so.%s", (int)(basename(path) - path),
                                     path, gb_nvrtc_version().text);
    dlopen(builtins, RTLD_NOW);
    free(builtins);
}

/* Those that suit the driver come first, and the others only to say what is wrong with them. */
static gb_list usual_paths(int newest) {
    enum { OLDEST = 11, NEWER = 4 };
    const char *home = getenv("CUDA_HOME"), *toolkit = home && *home ? home : "/usr/local/cuda";
    gb_list paths = {.item_size = sizeof(char *)};
    for (int i = 0; i <= newest + NEWER - OLDEST; i++) {
        int major = newest - i >= OLDEST ? newest - i : OLDEST + i;
        const char *minor = major == 11 ? ".2" : "";
        *(char **)gb_list_add(&paths, NULL) = g_strdup_printf("libnvrtc.so.%d%s", major, minor);
        *(char **)gb_list_add(&paths, NULL) =
            g_strdup_printf("%s/lib64/libnvrtc.so.%d%s", toolkit, major, minor);
    }
    gb_list_add(&paths, NULL);
    return paths;
}

gb_status gb_nvrtc_load(int major) {
    static const gb_symbol symbols[] = {
        SYMBOL(Version),           SYMBOL(GetErrorString),
        SYMBOL(CreateProgram),     SYMBOL(DestroyProgram),
        SYMBOL(CompileProgram),    SYMBOL(GetProgramLogSize),
        SYMBOL(GetProgramLog),     SYMBOL(GetCUBINSize),
        SYMBOL(GetCUBIN),          SYMBOL(GetNumSupportedArchs),
        SYMBOL(GetSupportedArchs), {0},
    };
    const char *const chosen[] = {getenv("GPUBENCH_NVRTC"), NULL};
    gb_list usual = usual_paths(major);
    gb_status status = gb_library_load(*chosen && **chosen ? chosen : usual.items, symbols);
    gb_free_texts(&usual);
    if (status)
        return gb_fail(status, "no NVRTC (install the CUDA Toolkit, or set GPUBENCH_NVRTC): %s",
                       gb_error_message());
    int found = 0, minor = 0;
    nvrtc.Version(&found, &minor);
    if (found > major)
        return gb_fail(
            GB_UNSUPPORTED,
            "NVRTC %d.%d is newer than the driver, which runs code from CUDA %d at most: "
            "update the driver, or set GPUBENCH_NVRTC to an older library",
            found, minor, major);
    load_builtins();
    return GB_OK;
}

/* Machine code runs on later GPUs of the same major version, unless it is for one of the Tegra
 * models that lie among them, such as sm_87. The first of a major version is safe. */
gb_status gb_nvrtc_target(int capability, int *architecture) {
    int count = 0, best = 0;
    nvrtc.GetNumSupportedArchs(&count);
    int *known = gb_new(count + 1, sizeof *known);
    nvrtc.GetSupportedArchs(known);
    for (int i = 0; i < count; i++)
        if (known[i] == capability || (known[i] == capability / 10 * 10 && !best))
            best = known[i];
    bool is_too_old = capability < known[0];
    free(known);
    if (!best)
        return gb_fail(GB_UNSUPPORTED,
                       "NVRTC %s cannot compile for sm_%d: set GPUBENCH_NVRTC to %s library",
                       gb_nvrtc_version().text, capability, is_too_old ? "an older" : "a newer");
    *architecture = best;
    return GB_OK;
}

gb_short_text gb_nvrtc_version(void) {
    int major = 0, minor = 0;
    nvrtc.Version(&major, &minor);
    gb_short_text version;
    snprintf(version.text, sizeof version.text, "%d.%d", major, minor);
    return version;
}

static gb_status fail_with_log(void *program, const char *name, int error) {
    size_t size = 0;
    nvrtc.GetProgramLogSize(program, &size);
    char *log = gb_new(size + 1, 1);
    nvrtc.GetProgramLog(program, log);
    gb_fail(GB_BUILD_FAILED, "%s does not compile (%s):\n%s", name, nvrtc.GetErrorString(error),
            log);
    free(log);
    return GB_BUILD_FAILED;
}

static gb_status compile(const gb_nvrtc_request *request, char *options, char **cubin,
                         size_t *size) {
    void *program = NULL;
    int error = nvrtc.CreateProgram(&program, request->text, request->name, 0, NULL, NULL);
    if (error)
        return gb_fail(GB_FAILED, "nvrtcCreateProgram failed: %s", nvrtc.GetErrorString(error));
    const char *words[16];
    int count = 0;
    while (options)
        words[count++] = strsep(&options, " ");
    error = nvrtc.CompileProgram(program, count, words);
    if (!error)
        error = nvrtc.GetCUBINSize(program, size);
    if (!error) {
        *cubin = gb_new(*size, 1);
        error = nvrtc.GetCUBIN(program, *cubin);
    }
    gb_status status = error ? fail_with_log(program, request->name, error) : GB_OK;
    nvrtc.DestroyProgram(&program);
    return status;
}

gb_status gb_nvrtc_compile(const gb_nvrtc_request *request, char **cubin, size_t *size) {
    /* A real target: a virtual one lets through code that no device can run. */
    char *options =
        g_strdup_printf("%s --gpu-architecture=sm_%d", GB_NVRTC_OPTIONS, request->architecture);
    gb_digest key = gb_digest_bytes(request->text, strlen(request->text));
    key = gb_digest_extend(gb_digest_extend(key, options), request->stack_digest);
    gb_status status = GB_OK;
    *cubin = gb_cache_get("cuda", key, size);
    if (!*cubin && !(status = compile(request, options, cubin, size)))
        gb_cache_put("cuda", key, *cubin, *size);
    free(options);
    return status;
}
