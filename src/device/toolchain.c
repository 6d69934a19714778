#include "device/toolchain.h"

#include <dlfcn.h>
#include <fenv.h>
#include <string.h>
#include <sys/stat.h>

#include "base/files.h"
#include "base/host.h"
#include "base/text.h"
#include "device/loaded.h"
#include "device/state.h"

enum { LARGEST_LIBRARY = 1 << 30 };

const char *gb_cuda_home(void) {
    return gb_variable_or("CUDA_HOME", "/usr/local/cuda");
}

char *gb_find_nvcc(void) {
    g_autofree char *own = g_strdup_printf("%s/bin/nvcc", gb_cuda_home());
    char *path = g_find_program_in_path(own);
    return path ? path : g_find_program_in_path("nvcc");
}

gb_digest gb_compilation_key(const gb_compilation *compilation) {
    struct stat file = {0};
    stat(compilation->program, &file);
    g_autofree char *identity =
        g_strdup_printf("%s %lld %lld %s", compilation->program, (long long)file.st_size,
                        (long long)file.st_mtime, compilation->options);
    return gb_digest_extend(gb_digest_bytes(compilation->text, strlen(compilation->text)),
                            identity);
}

gb_status gb_run_compiler(const gb_compilation *compilation, const char *folder, char **log) {
    const char *suffix = g_str_has_suffix(compilation->name, ".c")     ? "c"
                         : g_str_has_suffix(compilation->name, ".ptx") ? "ptx"
                                                                       : "cu";
    g_autofree char *unit = g_strdup_printf("%s/unit.%s", folder, suffix);
    g_autofree char *output = g_strdup_printf("%s/output", folder);
    /* The options come last, as the libraries among them must. */
    g_autofree char *start = GB_SHELL_WORDS(compilation->program, unit, "-o", output);
    g_autofree char *command = g_strdup_printf("%s %s", start, compilation->options);
    g_autofree char *printed = NULL, *errors = NULL;
    g_autoptr(GError) error = NULL;
    int ending = 0;
    if (gb_write_file(unit, compilation->text, strlen(compilation->text)))
        return gb_failure();
    if (!g_spawn_command_line_sync(command, &printed, &errors, &ending, &error))
        return gb_fail(GB_BUILD_FAILED, "%s: %s", compilation->program, error->message);
    *log = g_strconcat(errors, printed, NULL);
    return ending ? gb_fail(GB_BUILD_FAILED, "%s does not compile (%s):\n%s", compilation->name,
                            basename(compilation->program), *log)
                  : GB_OK;
}

static gb_status build_in(const char *folder, const gb_compilation *compilation, void **library) {
    g_autofree char *path = g_strdup_printf("%s/output", folder), *log = NULL;
    /* The processor matters to -march=native. */
    gb_digest key = gb_digest_extend(gb_compilation_key(compilation), gb_host_processor().name);
    size_t size = 0;
    g_autofree char *code = gb_cache_get("library", key, &size);
    if (code) {
        if (gb_write_file(path, code, size))
            return gb_failure();
    } else {
        if (gb_run_compiler(compilation, folder, &log) ||
            gb_read_file(path, LARGEST_LIBRARY, &code, &size))
            return gb_failure();
        gb_cache_put("library", key, code, size);
    }
    /* A library built with -ffast-math turns subnormals off for the whole thread as it loads. */
    fenv_t environment;
    fegetenv(&environment);
    *library = dlopen(path, RTLD_NOW | RTLD_LOCAL);
    fesetenv(&environment);
    return *library ? GB_OK : gb_fail(GB_BUILD_FAILED, "%s: %s", compilation->name, dlerror());
}

gb_status gb_build_library(gb_device *device, const gb_compilation *compilation, void **library) {
    gb_source source = {.file = compilation->name, .is_verbatim = true};
    gb_note_program(device,
                    &(gb_build){&source, compilation->text, .options = compilation->options});
    int64_t start = gb_now();
    g_autoptr(gb_folder) folder = NULL;
    gb_status status =
        gb_temporary_folder(&folder) ? gb_failure() : build_in(folder, compilation, library);
    if (!status)
        gb_note_linked(device, gb_intern("%s/output", folder));
    device->totals.compile_ns += gb_now() - start;
    return status;
}
