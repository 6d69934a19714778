#include "device/nvrtc.h"

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/cache.h"
#include "device/libraries.h"

static struct {
    int (*Version)(int *major, int *minor);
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
    char *builtins = gb_format("%.*slibnvrtc-builtins.so.%s", (int)(basename(path) - path), path,
                               gb_nvrtc_version().text);
    dlopen(builtins, RTLD_NOW);
    free(builtins);
}

gb_status gb_nvrtc_load(void) {
    static const gb_symbol symbols[] = {
        SYMBOL(Version),        SYMBOL(GetErrorString),
        SYMBOL(CreateProgram),  SYMBOL(DestroyProgram),
        SYMBOL(CompileProgram), SYMBOL(GetProgramLogSize),
        SYMBOL(GetProgramLog),  SYMBOL(GetCUBINSize),
        SYMBOL(GetCUBIN),       {0},
    };
    const char *chosen = getenv("GPUBENCH_NVRTC"), *toolkit = getenv("CUDA_HOME");
    char *in_toolkit = gb_format("%s/lib64/libnvrtc.so", toolkit ? toolkit : "/usr/local/cuda");
    const char *const usual[] = {"libnvrtc.so.13", "libnvrtc.so.12", "libnvrtc.so.11.2", in_toolkit,
                                 NULL};
    const char *const only[] = {chosen, NULL};
    gb_status status = gb_library_load(chosen && *chosen ? only : usual, symbols);
    free(in_toolkit);
    if (status)
        return gb_fail(status, "no NVRTC (install the CUDA Toolkit, or set GPUBENCH_NVRTC): %s",
                       gb_error_message());
    load_builtins();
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
        gb_format("%s --gpu-architecture=sm_%d", GB_NVRTC_OPTIONS, request->architecture);
    gb_digest key = gb_digest_bytes(request->text, strlen(request->text));
    key = gb_digest_extend(gb_digest_extend(key, options), request->stack_digest);
    gb_status status = GB_OK;
    *cubin = gb_cache_get("cuda", key, size);
    if (!*cubin && !(status = compile(request, options, cubin, size)))
        gb_cache_put("cuda", key, *cubin, *size);
    free(options);
    return status;
}
