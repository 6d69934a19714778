/* Running a user's kernel or function. The buffers are the runner's own, so its checks see all. */
#include <dlfcn.h>
#include <fcntl.h>
#include <unistd.h>

#include "base/host.h"
#include "device/audit.h"
#include "device/device.h"
#include "device/loaded.h"
#include "device/nvrtc.h"
#include "device/toolchain.h"
#include "kernel/algorithm.h"
#include "kernel/python.h"

/* Only what the entry reaches is linked, since the rest of a file may need the rest of its program.
 * Hidden names also keep a function like `step` from being taken for the C library's. */
#define HOST_OPTIONS(gap) "-O2" gap "-fPIC" gap "-fvisibility=hidden" gap "-ffunction-sections"
#define LINKER_OPTIONS "--gc-sections,--no-undefined"

typedef struct runner {
    gb_instance on;
    const gb_kernel_variant *variant;
    gb_launch_shape shape;
    gb_arg args[GB_MAX_DIRECT_ARGS + 1]; /* in the variant's order */

    /* Each kind of variant sets this as it is built, and what it needs of the rest. */
    gb_status (*run)(struct runner *self, gb_step step);
    gb_kernel *kernel;
    gb_caller *caller;
    void *values[GB_MAX_ARGUMENTS];
} runner;

/* What is compiled. */
typedef struct {
    GString *text;
    const char *entry, *options;
} unit;

/* ---- A kernel with a grid ---- */

static gb_status launch(runner *self, gb_step step) {
    return gb_launch_3d(self->on.device, step, self->kernel, self->shape.grid, self->args);
}

static gb_status build_kernel(runner *self, unit made) {
    gb_source source = {.file = self->on.code->name,
                        .text = made.text->str,
                        .is_verbatim = true,
                        .options = made.options,
                        .entry = made.entry};
    gb_program *program = NULL;
    self->run = launch;
    if (gb_program_build(self->on.device, &source, &program))
        return gb_failure();
    if (gb_kernel_find(self->on.device, program, made.entry, &self->kernel))
        return gb_fail(gb_failure(), "%s has no %s; `entry` names the one to run", source.file,
                       gb_error_message());
    return gb_check_parameters(self->on.device, self->kernel, self->variant, made.entry);
}

/* ---- A function of the host ---- */

static gb_status call_on_stream(void *state, void *stream) {
    runner *self = state;
    const char *error = self->caller(self->values, stream);
    return error ? gb_fail(GB_FAILED, "%s left an error: %s", self->on.code->entry, error) : GB_OK;
}

static gb_status call(runner *self, gb_step step) {
    return gb_call(self->on.device, step, call_on_stream, self);
}

/* The library stays loaded, since a thread of its own may outlive the variant. */
static gb_status build_function(runner *self, const char *compiler, const char *ours, unit made) {
    g_autofree char *options = g_strdup_printf("-shared %s %s -lm", ours, made.options);
    gb_compilation compilation = {compiler, self->on.code->name, made.text->str, options};
    void *library = NULL;
    self->run = call;
    if (gb_build_library(self->on.device, &compilation, &library))
        return gb_failure();
    *(void **)&self->caller = dlsym(library, GB_CALLER);
    return self->caller ? GB_OK : gb_fail(GB_BUILD_FAILED, "%s", dlerror());
}

/* ---- The languages ---- */

static gb_status build_cuda(runner *self, unit made) {
    gb_append_cuda_checks(made.text, self->variant, made.entry);
    if (self->variant->grid.text)
        return build_kernel(self, made);
    g_autofree char *nvcc = gb_find_nvcc();
    if (!nvcc)
        return gb_fail(GB_UNSUPPORTED,
                       "a host launcher needs nvcc, under CUDA_HOME or on the path");
    gb_short_text target =
        gb_nvrtc_target_name(gb_device_about(self->on.device)->compute_capability);
    g_autoptr(GString) ours =
        g_string_new("-Xcompiler " HOST_OPTIONS(",") " -Xlinker " LINKER_OPTIONS);
    if (!gb_names_architecture(made.options))
        g_string_append_printf(ours, " -gencode arch=compute_%s,code=%s",
                               target.text + strlen("sm_"), target.text);
    return build_function(self, nvcc, ours->str, made);
}

/* OpenCL has no rule for quotes among the options, and PoCL splits a path at its spaces. So such a
 * folder is named by a descriptor. */
static gb_status build_opencl(runner *self, unit made) {
    g_auto(GStrv) words = NULL;
    if (!g_shell_parse_argv(made.options, NULL, &words, NULL))
        return build_kernel(self, made);
    g_autoptr(GArray) folders = GB_ARRAY_OF(int);
    for (char **word = words; *word; word++) {
        int folder =
            **word == '/' && strpbrk(*word, " \t'\"") ? open(*word, O_PATH | O_CLOEXEC) : -1;
        if (folder < 0)
            continue;
        g_array_append_val(folders, folder);
        free(*word);
        *word = g_strdup_printf("/proc/self/fd/%d", folder);
    }
    g_autofree char *options = gb_shell_words((const char *const *)words);
    made.options = options;
    gb_status status = build_kernel(self, made);
    GB_EACH_IN (int, folder, folders)
        close(*folder);
    return status;
}

static gb_status build_c(runner *self, unit made) {
    static const char ours[] = HOST_OPTIONS(" ") " -Wl," LINKER_OPTIONS;
    const char *name = gb_variable_or("CC", "cc");
    g_autofree char *compiler = g_find_program_in_path(name);
    if (!compiler)
        return gb_fail(GB_UNSUPPORTED, "there is no C compiler %s; CC names one", name);
    size_t length = made.text->len;
    gb_append_c_caller(made.text, self->variant, made.entry, false);
    if (!build_function(self, compiler, ours, made))
        return GB_OK;
    /* Its parameters may be like `float a[n][n]`. */
    g_autofree char *first_error = g_strdup(gb_error_message());
    gb_append_c_caller(g_string_truncate(made.text, length), self->variant, made.entry, true);
    return build_function(self, compiler, ours, made) ? gb_fail(gb_failure(), "%s", first_error)
                                                      : GB_OK;
}

static gb_status call_python(runner *self, gb_step step) {
    return gb_call_hosted(&self->on, step, true);
}

/* Its file is loaded later, once there are buffers to give it. */
static gb_status build_python(runner *self, unit made) {
    (void)made;
    self->run = call_python;
    return gb_require_host();
}

static const struct {
    const char *backend;
    gb_status (*build)(runner *self, unit made);
} languages[GB_LANGUAGES] = {[GB_CUDA] = {"cuda", build_cuda},
                             [GB_OPENCL] = {"opencl", build_opencl},
                             [GB_C] = {"cpu", build_c},
                             [GB_PYTHON] = {NULL, build_python}};

const char *gb_backend_for(gb_language language) {
    return languages[language].backend;
}

/* A define that the entry names is a template's argument, and as a macro would break the template.
 */
static gb_status build(runner *self, const gb_scope *scope) {
    const gb_code *code = self->on.code;
    g_autofree char *file = g_strdelimit(g_strdup(code->name), "\"\\", '_');
    g_autoptr(GString) text = g_string_new(NULL);
    unit made = {text, code->entry, code->options};
    for (int i = 0; !gb_is_hidden(self->variant->settings[i].name); i++) {
        const char *name = self->variant->settings[i].name, *value = gb_define_text(scope, i);
        g_autoptr(GRegex) word = g_regex_new(gb_intern("\\b%s\\b", name), G_REGEX_RAW, 0, NULL);
        if (g_regex_match(word, made.entry, 0, NULL))
            made.entry =
                gb_intern_owned(g_regex_replace_literal(word, made.entry, -1, 0, value, 0, NULL));
        else
            g_string_append_printf(text, "#define %s %s\n", name, value);
    }
    /* Caches see only this text. Where it cannot cover the includes, they must never be hit. */
    g_string_append_printf(text, "/* %s */\n#line 1 \"%s\"\n%s\n\n", code->digest.hex, file,
                           code->text);
    if (code->has_unknown_includes)
        made.options =
            gb_intern("%s -DGPUBENCH_BUILD=%" G_GINT64_FORMAT, made.options, g_get_real_time());
    g_auto(GStrv) unkept = g_strsplit(code->unkept, "\n", -1);
    for (char **path = unkept; *path; path++)
        gb_note_loaded(self->on.device, *path);
    return languages[code->language].build(self, made);
}

/* For a failed build. Compilers quote a name that they miss. */
static gb_status hint_at_sizes(const gb_param *size) {
    for (; size->name; size++)
        if (g_regex_match_simple(
                gb_intern("(?m)^(?=.*unde(clared|fined)).*(['\"]|‘)\\Q%s\\E(['\"]|’)", size->name),
                gb_error_message(), G_REGEX_RAW, 0))
            return gb_blame(gb_intern("a size is no macro, but `define.%s = %s` makes one",
                                      size->name, size->name));
    return gb_failure();
}

/* ---- Arguments ---- */

/* An array's value is its size, as if it were local. */
static gb_status evaluate(gb_scope *scope, const gb_argument *argument, gb_arg *value) {
    gb_tensor tensor;
    if (argument->role == GB_SCALAR)
        return gb_scalar_value(scope, argument, value);
    if (gb_shape_tensor(scope, argument, &tensor))
        return gb_failure();
    *value = gb_arg_local(gb_array_bytes(&tensor.array));
    return GB_OK;
}

gb_status gb_try_variant(const gb_values *params, const gb_values *settings, bool *is_excluded) {
    const gb_kernel_variant *variant = gb_variant_of(gb_description_of(params), settings);
    g_autoptr(gb_scope) scope = gb_scope_new(params, settings);
    gb_launch_shape shape;
    if (gb_shape_launch(scope, variant, &shape))
        return gb_failure();
    *is_excluded = shape.is_excluded;
    for (const gb_argument *const *each = variant->arguments; *each && !*is_excluded; each++)
        if (evaluate(scope, *each, &(gb_arg){0}))
            return gb_failure();
    return GB_OK;
}

/* An `out` array gets no poison here: the runner fills it with other garbage for each repetition.
 */
gb_status gb_make_buffer(gb_instance *self, const gb_argument *argument, const gb_array *array) {
    gb_buffer **buffer = gb_buffer_for(self, argument);
    if (*buffer)
        return GB_OK;
    if (array->data ? gb_buffer_from(self->device, array, buffer)
                    : gb_buffer_new(self->device, gb_array_bytes(array), buffer))
        return gb_failure();
    gb_name_buffer(*buffer, argument->name);
    return GB_OK;
}

static gb_status pass_arguments(runner *self, gb_scope *scope) {
    gb_arg *arg = self->args;
    void **value = self->values;
    for (const gb_argument *const *each = self->variant->arguments; *each; each++, arg++) {
        if (evaluate(scope, *each, arg))
            return gb_failure();
        bool is_buffer = (*each)->role != GB_SCALAR && (*each)->role != GB_LOCAL;
        gb_array bytes = gb_vector(GB_U8, arg->value.integer);
        if (is_buffer && gb_make_buffer(&self->on, *each, &bytes))
            return gb_failure();
        if (is_buffer)
            *arg = gb_arg_buffer(*gb_buffer_for(&self->on, *each));
        if (is_buffer && self->caller)
            arg->value.pointer = gb_buffer_native(arg->buffer);
        if ((*each)->role != GB_LOCAL)
            *value++ = &arg->value;
    }
    if (self->on.code->language == GB_CUDA && self->shape.shared_bytes)
        *arg = gb_arg_local(self->shape.shared_bytes);
    return GB_OK;
}

/* ---- The variant ---- */

static gb_status open_variant(void *state, const gb_setup *setup) {
    runner *self = state;
    gb_tensors *tensors = &self->on.tensors;
    self->on.device = setup->device;
    if (gb_tensors_of((gb_case *)setup->problem, tensors))
        return gb_failure();
    self->variant = gb_variant_of(tensors->description, setup->settings);
    const char *backend = gb_device_about(self->on.device)->backend;
    GB_EACH (code, self->variant->sources, GB_LANGUAGES)
        if (code->name &&
            (code->language == GB_PYTHON || g_str_equal(gb_backend_for(code->language), backend)))
            self->on.code = code;
    if (!self->on.code)
        return gb_fail(GB_UNSUPPORTED, "it has no source for %s", backend);
    g_autoptr(gb_scope) scope = gb_scope_new(&setup->problem->params, setup->settings);
    if (gb_shape_launch(scope, self->variant, &self->shape))
        return gb_failure();
    if (self->shape.is_excluded)
        return gb_fail(GB_UNSUPPORTED, "%s is false", self->variant->condition.where);
    if (build(self, scope))
        return hint_at_sizes(tensors->description->params);
    GB_EACH (input, tensors->inputs, tensors->input_count)
        if (gb_make_buffer(&self->on, input->argument, &input->array))
            return gb_failure();
    GB_EACH (output, tensors->outputs, tensors->output_count)
        if (gb_make_buffer(&self->on, output->argument, &output->array))
            return gb_failure();
    if (pass_arguments(self, scope))
        return gb_failure();
    return self->on.code->language == GB_PYTHON ? gb_open_hosted(&self->on, setup->settings)
                                                : GB_OK;
}

static gb_status restart(void *state) {
    gb_instance *self = state;
    GB_EACH (input, self->tensors.inputs, self->tensors.input_count)
        if (input->argument->role == GB_INOUT &&
            gb_upload(self->device, (gb_step){.stage = "restore"},
                      *gb_buffer_for(self, input->argument), input->array.data,
                      gb_array_bytes(&input->array)))
            return gb_failure();
    return GB_OK;
}

gb_status gb_clear_outputs(void *state) {
    runner *self = state;
    for (const gb_argument *const *each = self->variant->arguments; *each; each++)
        if (((*each)->role == GB_OUT || (*each)->role == GB_WORKSPACE) &&
            gb_fill(self->on.device, (gb_step){.stage = "clear"}, *gb_buffer_for(&self->on, *each),
                    0))
            return gb_failure();
    return GB_OK;
}

static gb_status iterate(void *state, int iteration) {
    (void)iteration;
    runner *self = state;
    return self->run(self, (gb_step){.stage = self->on.tensors.description->algorithm.name});
}

static gb_status read_outputs(void *state, gb_array *outputs) {
    gb_instance *self = state;
    for (int i = 0; i < self->tensors.output_count; i++)
        if (outputs[i].data && gb_read(self->device, gb_output_buffer(self, i), outputs[i].data,
                                       gb_array_bytes(&outputs[i])))
            return gb_failure();
    return GB_OK;
}

gb_variant gb_kernel_runner(void) {
    return (gb_variant){.state_size = sizeof(runner),
                        .open = open_variant,
                        .restart = restart,
                        .iterate = iterate,
                        .read = read_outputs,
                        .close = gb_close_hosted};
}
