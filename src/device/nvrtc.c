#include "device/nvrtc.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

#include "base/files.h"
#include "device/libraries.h"
#include "device/toolchain.h"

/* A variable that points to the entry. Its line in nvcc's PTX gives the mangled name. */
#define ENTRY_POINTER "gpubench_entry"

enum { LARGEST_OUTPUT = 1 << 30 };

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
    int (*AddNameExpression)(void *program, const char *name);
    int (*GetLoweredName)(void *program, const char *name, const char **symbol);
} nvrtc;

/* Its version. Until it is loaded, nvcc is taken to be recent. */
static int loaded_major = 12, loaded_minor;

#define SYMBOL(name)                                                                               \
    { "nvrtc" #name, &nvrtc.name }

/* NVRTC looks for this library on the library path alone, even when it lies right beside it. */
static void load_builtins(void) {
    Dl_info library;
    if (!dladdr(dlsym(RTLD_DEFAULT, "nvrtcVersion"), &library))
        return;
    const char *path = library.dli_fname;
    g_autofree char *builtins = g_strdup_printf(
        "%.*slibnvrtc-builtins.so.%s", (int)(basename(path) - path), path, gb_nvrtc_version().text);
    dlopen(builtins, RTLD_NOW);
}

/* Those that suit the driver come first, and the others only to say what is wrong with them. */
static GPtrArray *usual_paths(int newest) {
    enum { OLDEST = 11, NEWER = 4 };
    const char *toolkit = gb_cuda_home();
    GPtrArray *paths = gb_new_memory();
    for (int i = 0; i <= newest + NEWER - OLDEST; i++) {
        int major = newest - i >= OLDEST ? newest - i : OLDEST + i;
        const char *minor = major == 11 ? ".2" : "";
        gb_keep_text(paths, "libnvrtc.so.%d%s", major, minor);
        gb_keep_text(paths, "%s/lib64/libnvrtc.so.%d%s", toolkit, major, minor);
    }
    g_ptr_array_add(paths, NULL);
    return paths;
}

gb_status gb_nvrtc_load(int major) {
    static const gb_symbol symbols[] = {
        SYMBOL(Version),           SYMBOL(GetErrorString),
        SYMBOL(CreateProgram),     SYMBOL(DestroyProgram),
        SYMBOL(CompileProgram),    SYMBOL(GetProgramLogSize),
        SYMBOL(GetProgramLog),     SYMBOL(GetCUBINSize),
        SYMBOL(GetCUBIN),          SYMBOL(GetNumSupportedArchs),
        SYMBOL(GetSupportedArchs), SYMBOL(AddNameExpression),
        SYMBOL(GetLoweredName),    {0},
    };
    const char *const chosen[] = {getenv("GPUBENCH_NVRTC"), NULL};
    g_autoptr(GPtrArray) usual = usual_paths(major);
    gb_status status =
        gb_library_load(*chosen && **chosen ? chosen : (const char *const *)usual->pdata, symbols);
    if (status)
        return gb_fail(status, "no NVRTC (install the CUDA Toolkit, or set GPUBENCH_NVRTC): %s",
                       gb_error_message());
    nvrtc.Version(&loaded_major, &loaded_minor);
    if (loaded_major > major)
        return gb_fail(
            GB_UNSUPPORTED,
            "NVRTC %d.%d is newer than the driver, which runs code from CUDA %d at most: "
            "update the driver, or set GPUBENCH_NVRTC to an older library",
            loaded_major, loaded_minor, major);
    load_builtins();
    return GB_OK;
}

/* Machine code runs on later GPUs of the same major version, unless it is for one of the Tegra
 * models that lie among them, such as sm_87. The first of a major version is safe. */
gb_status gb_nvrtc_target(int capability, int *architecture) {
    int count = 0, best = 0;
    nvrtc.GetNumSupportedArchs(&count);
    g_autofree int *known = gb_new(count + 1, sizeof *known);
    nvrtc.GetSupportedArchs(known);
    for (int i = 0; i < count; i++)
        if (known[i] == capability || (known[i] == capability / 10 * 10 && !best))
            best = known[i];
    if (!best)
        return gb_fail(
            GB_UNSUPPORTED, "NVRTC %s cannot compile for sm_%d: set GPUBENCH_NVRTC to %s library",
            gb_nvrtc_version().text, capability, capability < known[0] ? "an older" : "a newer");
    *architecture = best;
    return GB_OK;
}

gb_short_text gb_nvrtc_version(void) {
    return gb_format_short("%d.%d", loaded_major, loaded_minor);
}

static char *log_of(void *program) {
    size_t size = 0;
    nvrtc.GetProgramLogSize(program, &size);
    char *log = gb_new(size + 1, 1);
    nvrtc.GetProgramLog(program, log);
    return log;
}

/* From 12.9 on NVRTC has a cache of its own, from which ptxas reports nothing. */
static const char *without_own_cache(void) {
    return loaded_major * 100 + loaded_minor >= 1209 ? "--no-cache " : "";
}

gb_short_text gb_nvrtc_target_name(int architecture) {
    return gb_format_short("sm_%d%s", architecture,
                           architecture == 90 && loaded_major >= 12 ? "a" : "");
}

bool gb_names_architecture(const char *options) {
    return g_regex_match_simple("(^|[ '])--?(arch|gpu-architecture|gencode|generate-code)\\b",
                                options, 0, 0);
}

/* The toolkit's headers lie beside the library's folder, in pip's packages too. */
static char *with_toolkit_headers(const char *options) {
    Dl_info library = {.dli_fname = "."};
    dladdr(dlsym(RTLD_DEFAULT, "nvrtcVersion"), &library);
    g_autofree char *folder = g_path_get_dirname(library.dli_fname);
    g_autoptr(GPtrArray) words = gb_new_memory();
    const char *roots[] = {gb_keep_text(words, "%s/..", folder), gb_cuda_home()};
    GString *all = g_string_new(options);
    for (size_t i = 0; i < 2 * G_N_ELEMENTS(roots); i++) {
        const char *option =
            gb_keep_text(words, "-I%s/include%s", roots[i / 2], i % 2 ? "/cccl" : "");
        g_string_append_printf(all, " %s", (char *)gb_keep(words, g_shell_quote(option)));
    }
    return g_string_free(all, false);
}

static gb_status compile(const gb_source *source, const gb_compilation *unit, gb_cubin *cubin) {
    g_autofree char *own = g_strconcat(without_own_cache(), unit->options, NULL);
    g_autofree char *options = source->is_verbatim ? with_toolkit_headers(own) : g_strdup(own);
    g_auto(GStrv) words = NULL;
    int count = 0;
    if (!g_shell_parse_argv(options, &count, &words, NULL))
        return gb_fail(GB_BUILD_FAILED, "a quote is open in the options %s", unit->options);
    void *program = NULL;
    int error = nvrtc.CreateProgram(&program, unit->text, unit->name, 0, NULL, NULL);
    if (error)
        return gb_fail(GB_FAILED, "nvrtcCreateProgram failed: %s", nvrtc.GetErrorString(error));
    if (source->entry)
        error = nvrtc.AddNameExpression(program, source->entry);
    if (!error)
        error = nvrtc.CompileProgram(program, count, (const char *const *)words);
    if (!error)
        error = nvrtc.GetCUBINSize(program, &cubin->size);
    if (!error)
        error = nvrtc.GetCUBIN(program, cubin->code = gb_new(cubin->size + 1, 1));
    const char *symbol = NULL;
    if (!error && source->entry)
        error = nvrtc.GetLoweredName(program, source->entry, &symbol);
    cubin->symbol = g_strdup(symbol);
    cubin->log = log_of(program);
    nvrtc.DestroyProgram(&program);
    return error ? gb_fail(GB_BUILD_FAILED, "%s does not compile (%s):\n%s", unit->name,
                           nvrtc.GetErrorString(error), cubin->log)
                 : GB_OK;
}

/* ptxas gives other code to a kernel whose address is taken, so the pointer must not reach it. */
static char *take_symbol(GString *ptx) {
    const char *line = strstr(ptx->str, ENTRY_POINTER " = ");
    if (!line)
        return g_strdup("");
    const char *value = line + strlen(ENTRY_POINTER), *end = strchrnul(value, ';');
    char *symbol = g_strndup(value + strlen(" = "), end - value - strlen(" = "));
    g_string_erase(ptx, value - ptx->str, end - value);
    return symbol;
}

static gb_status compile_by_nvcc(gb_compilation unit, const char *entry, const char *folder,
                                 gb_cubin *cubin) {
    g_autoptr(GPtrArray) memory = gb_new_memory();
    const char *output = gb_keep_text(memory, "%s/output", folder), *options = unit.options;
    g_autofree char *warnings = NULL, *text = NULL;
    size_t size = 0;
    if (entry)
        unit.text = gb_keep_text(
            memory, "%s\n#line 1 \"entry\"\n__device__ const void *%s = (const void *)%s;\n",
            unit.text, ENTRY_POINTER, entry);
    unit.options = gb_keep_text(memory, "-ptx %s", options);
    if (gb_run_compiler(&unit, folder, &warnings) ||
        gb_read_file(output, LARGEST_OUTPUT, &text, &size))
        return gb_failure();
    g_autoptr(GString) ptx = g_string_new(text);
    cubin->symbol = take_symbol(ptx);
    unit = (gb_compilation){unit.program, gb_keep_text(memory, "%s.ptx", unit.name), ptx->str,
                            gb_keep_text(memory, "-cubin %s", options)};
    return gb_run_compiler(&unit, folder, &cubin->log)
               ? gb_failure()
               : gb_read_file(output, LARGEST_OUTPUT, &cubin->code, &cubin->size);
}

/* The two give slightly different code, and users ship nvcc's. It may be too old for the GPU, or
 * lack a host compiler. */
static gb_status compile_by_either(const gb_source *source, const gb_compilation *unit,
                                   gb_cubin *cubin) {
    if (!*unit->program) {
        gb_status status = compile(source, unit, cubin);
        return status == GB_BUILD_FAILED && source->is_verbatim
                   ? gb_fail(status,
                             "%sHost code and the host's headers need nvcc, which is not here.",
                             gb_error_message())
                   : status;
    }
    g_autoptr(gb_folder) folder = NULL;
    gb_status status = gb_temporary_folder(&folder)
                           ? gb_failure()
                           : compile_by_nvcc(*unit, source->entry, folder, cubin);
    if (status != GB_BUILD_FAILED)
        return status;
    g_autofree char *reason = g_strdup(gb_error_message());
    gb_cubin_free(cubin);
    return compile(source, unit, cubin) ? gb_fail(status, "%s", reason) : GB_OK;
}

static gb_status find_or_compile(const gb_build *build, int architecture, const char *stack_digest,
                                 gb_cubin *cubin) {
    const gb_source *source = build->source;
    g_autoptr(GPtrArray) memory = gb_new_memory();
    g_autofree char *nvcc = source->is_verbatim ? gb_find_nvcc() : NULL;
    gb_compilation unit = {nvcc ? nvcc : "", source->file, build->text,
                           gb_keep_text(memory, "--ptxas-options=-v %s", build->options)};
    /* A real target: a virtual one lets through code that no device can run. */
    if (!gb_names_architecture(unit.options))
        unit.options = gb_keep_text(memory, "%s --gpu-architecture=%s", unit.options,
                                    gb_nvrtc_target_name(architecture).text);
    gb_digest key = gb_digest_extend(gb_compilation_key(&unit), stack_digest);
    key = gb_digest_extend(key, source->entry ? source->entry : "");
    gb_digest symbol_key = gb_digest_extend(key, "symbol"), log_key = gb_digest_extend(key, "log");
    size_t size = 0;
    *cubin = (gb_cubin){.symbol = source->entry ? gb_cache_get("cuda", symbol_key, &size) : NULL};
    if ((cubin->symbol || !source->entry) && (cubin->log = gb_cache_get("cuda", log_key, &size)) &&
        (cubin->code = gb_cache_get("cuda", key, &cubin->size)))
        return GB_OK;
    gb_cubin_free(cubin);
    if (compile_by_either(source, &unit, cubin) || !cubin->log)
        return gb_failure();
    gb_cache_put("cuda", key, cubin->code, cubin->size);
    gb_cache_put("cuda", log_key, cubin->log, strlen(cubin->log));
    if (cubin->symbol)
        gb_cache_put("cuda", symbol_key, cubin->symbol, strlen(cubin->symbol));
    return GB_OK;
}

gb_status gb_nvrtc_compile(const gb_build *build, int architecture, const char *stack_digest,
                           gb_cubin *cubin) {
    if (find_or_compile(build, architecture, stack_digest, cubin))
        return gb_failure();
    if (build->kernels)
        gb_read_machine_code(cubin, build->source->entry, architecture, build->kernels);
    return GB_OK;
}

void gb_cubin_free(gb_cubin *cubin) {
    g_clear_pointer(&cubin->log, g_free);
    g_clear_pointer(&cubin->code, g_free);
    g_clear_pointer(&cubin->symbol, g_free);
}
