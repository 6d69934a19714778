/* A variant that is a Python function. Its worker is the user's interpreter, which loads our
 * library and lends it one function: gb_worker.py has that side. */
#include <unistd.h>

#include "base/files.h"
#include "base/host.h"
#include "device/audit.h"
#include "device/cuda_api.h"
#include "device/device.h"
#include "device/foreign.h"
#include "device/loaded.h"
#include "kernel/python.h"

/* Some libraries compile in the first call, and capture a graph in the second. */
enum { WARM_UP_CALLS = 2 };

/* DLPack's DLManagedTensor, and then the shape that it points to. */
typedef struct dl_tensor {
    void *data;
    int32_t device_type, device_id, rank;
    uint8_t type_code, bits;
    uint16_t lanes;
    int64_t *shape, *strides;
    uint64_t byte_offset;
    void *context;
    void (*deleter)(struct dl_tensor *self);
    int64_t sides[GB_MAX_RANK];
} dl_tensor;

enum { DL_CPU = 1, DL_CUDA = 2 };
enum { DL_INT = 0, DL_UINT = 1, DL_FLOAT = 2, DL_BFLOAT = 4 };

static gb_host_function *host;
static char *reply;

/* ---- Starting the interpreter ---- */

bool gb_is_hosted(const gb_values *params, const gb_values *settings) {
    const gb_description *description = gb_description_of(params);
    return description ? gb_variant_of(description, settings)->sources[GB_PYTHON].name != NULL
                       : gb_description_of(settings) != NULL;
}

static char *find_library(void) {
    static const char *const places[] = {GB_PYTHON_LIBRARY,
                                         GB_LIBRARY_FOLDER "/" GB_PYTHON_LIBRARY};
    g_autofree char *program = realpath("/proc/self/exe", NULL);
    g_autofree char *folder = g_path_get_dirname(program ? program : ".");
    GB_EACH (place, places, G_N_ELEMENTS(places)) {
        g_autofree char *path = g_canonicalize_filename(*place, folder);
        if (gb_is_regular_file(path))
            return g_steal_pointer(&path);
    }
    gb_fail(GB_UNSUPPORTED, "it needs %s, which is neither in %s nor in %s from there",
            GB_PYTHON_LIBRARY, folder, GB_LIBRARY_FOLDER);
    return NULL;
}

gb_status gb_hosted_command(char ***words) {
    g_autofree char *library = find_library(), *python = g_find_program_in_path(gb_python_name());
    if (!python)
        return gb_fail(GB_UNSUPPORTED, "it needs Python, and there is no %s; set GPUBENCH_PYTHON",
                       gb_python_name());
    if (!library)
        return gb_failure();
    *words = gb_python_command("gb_worker.py", library, gb_intern("/proc/%d/exe", getpid()));
    return GB_OK;
}

void gb_set_host(gb_host_function *function) {
    host = function;
}

void gb_host_reply(const char *text) {
    free(reply);
    reply = g_strdup(text);
}

gb_status gb_require_host(void) {
    g_auto(GStrv) words = NULL;
    return host ? GB_OK
           : gb_hosted_command(&words)
               ? gb_failure()
               : gb_fail(GB_UNSUPPORTED, "Python compiles its kernels only as they run");
}

static gb_status ask(gb_instance *self, gb_host_request request, const char *json) {
    gb_status status = host(request, json);
    return status ? gb_fail(status, "%s:%s: %s", self->code->name, self->code->entry, reply)
                  : GB_OK;
}

/* ---- Lending the buffers ---- */

static void keep_tensor(dl_tensor *tensor) {
    (void)tensor;
}

/* It is never freed, since a library reads it whenever its last array dies. */
static dl_tensor *lend(const gb_tensor *tensor, const gb_buffer *buffer, int device_type,
                       int device_id) {
    gb_type type = tensor->argument->type;
    dl_tensor *lent = gb_new(1, sizeof *lent);
    *lent = (dl_tensor){.data = gb_buffer_native(buffer),
                        .device_type = device_type,
                        .device_id = device_id,
                        .rank = tensor->rank,
                        .type_code = type == GB_BF16           ? DL_BFLOAT
                                     : gb_type_precision(type) ? DL_FLOAT
                                     : gb_type_holds(type, -1) ? DL_INT
                                                               : DL_UINT,
                        .bits = 8 * gb_type_size(type),
                        .lanes = 1,
                        .shape = lent->sides,
                        .deleter = keep_tensor};
    memcpy(lent->sides, tensor->shape, sizeof lent->sides);
    return lent;
}

static json_t *address_json(const void *address) {
    return json_integer((intptr_t)address);
}

static gb_status lend_buffers(gb_instance *self, gb_scope *scope, json_t *request) {
    const gb_description *description = self->tensors.description;
    const gb_device_info *info = gb_device_about(self->device);
    int type = info->runs_c ? DL_CPU : DL_CUDA, id = 0;
    if (!info->runs_c && gb_cuda_find(info->uuid, &id))
        return gb_failure();
    json_t *list = json_array();
    json_object_set_new(request, "buffers", list);
    json_object_set_new(request, "device", json_pack("[ii]", type, id));
    GB_EACH (argument, description->arguments, description->argument_count) {
        gb_tensor tensor;
        if (!*gb_buffer_for(self, argument))
            continue;
        if (gb_shape_tensor(scope, argument, &tensor))
            return gb_failure();
        dl_tensor *lent = lend(&tensor, *gb_buffer_for(self, argument), type, id);
        json_t *entry = gb_tensor_json(&tensor, argument->type);
        json_object_update_new(
            entry, json_pack("{so so sb sb sb}", "address", address_json(lent->data), "dlpack",
                             address_json(lent), "is_read", gb_is_read(argument), "is_written",
                             gb_is_written(argument), "is_transposed", argument->is_transposed));
        json_array_append_new(list, entry);
    }
    return GB_OK;
}

/* ---- Calling ---- */

static bool lies_in_buffers(gb_instance *self, const void *address) {
    GB_EACH (buffer, self->buffers, self->tensors.description->argument_count)
        if (*buffer && (uintptr_t)address - (uintptr_t)(*buffer)->handle < (*buffer)->bytes)
            return true;
    return false;
}

/* Where a result is a part of another argument, to copy it is the very work. */
static gb_status call_on_stream(void *state, void *stream) {
    gb_instance *self = state;
    if (ask(self, GB_HOST_CALL, ""))
        return gb_failure();
    for (int i = 0; i < self->tensors.output_count; i++) {
        const gb_buffer *output = gb_output_buffer(self, i);
        if (!lies_in_buffers(self, self->results[i]))
            continue;
        if (self->results[i] != output->handle &&
            gb_copy_foreign(self->device, output, self->results[i], stream))
            return gb_failure();
        self->results[i] = NULL;
    }
    return GB_OK;
}

static gb_status prepare_on_stream(void *state, void *stream) {
    (void)stream;
    return ask(state, GB_HOST_PREPARE, "");
}

gb_status gb_prepare_hosted(gb_instance *self) {
    return self->tensors.description->addition.algorithm
               ? gb_call(self->device, (gb_step){.stage = "prepare"}, prepare_on_stream, self)
               : GB_OK;
}

/* No Python runs between the end of the time and the fetching, so nothing lazy can finish there. */
gb_status gb_call_hosted(gb_instance *self, gb_step step, bool is_last) {
    memset(self->results, 0, sizeof self->results);
    if (gb_call(self->device, step, call_on_stream, self))
        return gb_failure();
    for (int spoils = 0; spoils <= is_last; spoils++)
        for (int i = 0; i < self->tensors.output_count; i++)
            if (self->results[i] && (spoils ? gb_spoil_foreign : gb_fetch_foreign)(
                                        self->device, gb_output_buffer(self, i), self->results[i]))
                return gb_failure();
    return GB_OK;
}

/* ---- Opening ---- */

/* A fault of the warm-up must not become what the checks take for the start. */
static gb_status reset_buffers(gb_instance *self) {
    const gb_description *description = self->tensors.description;
    gb_step step = {.stage = "restore"};
    if (gb_finish(self->device))
        return gb_failure();
    GB_EACH (input, self->tensors.inputs, self->tensors.input_count)
        if (gb_upload(self->device, step, *gb_buffer_for(self, input->argument), input->array.data,
                      gb_array_bytes(&input->array)))
            return gb_failure();
    GB_EACH (argument, description->arguments, description->argument_count)
        if (*gb_buffer_for(self, argument) && !gb_is_read(argument) &&
            gb_fill(self->device, step, *gb_buffer_for(self, argument), GB_FIRST_GARBAGE))
            return gb_failure();
    return gb_finish(self->device);
}

static gb_status warm_up(gb_instance *self) {
    for (int i = 0; i < WARM_UP_CALLS; i++)
        if (gb_prepare_hosted(self) || gb_call_hosted(self, (gb_step){.stage = "warm-up"}, true) ||
            reset_buffers(self))
            return gb_failure();
    return GB_OK;
}

/* The run stores the suite's own. */
static void note_modules(const gb_instance *self) {
    const gb_description *description = self->tensors.description;
    host(GB_HOST_LIST_FILES, "");
    g_auto(GStrv) paths = g_strsplit(reply, "\n", -1);
    for (char **path = paths; *path; path++)
        if (!g_str_has_prefix(*path, description->root) ||
            !g_hash_table_contains(description->files, *path + strlen(description->root)))
            gb_note_loaded(self->device, *path);
}

gb_status gb_open_hosted(gb_instance *self, const gb_values *settings) {
    const gb_code *code = self->code;
    self->is_hosted = true;
    g_autoptr(gb_scope) scope = gb_scope_new(self->tensors.params, settings);
    json_auto_t *request = gb_call_json(code, &self->tensors, settings);
    json_object_set_new(request, "results", address_json(self->results));
    if (lend_buffers(self, scope, request) || gb_finish(self->device))
        return gb_failure();
    g_autofree char *json = json_dumps(request, JSON_COMPACT);
    int64_t start = gb_now();
    gb_status status = ask(self, GB_HOST_OPEN, json) ? gb_failure() : warm_up(self);
    /* The versions may be the very cause of a failure. */
    host(GB_HOST_DESCRIBE, "");
    g_autofree char *text = g_strdup_printf("#line %s %s", code->digest.hex, code->entry);
    gb_note_interpreted(self->device, code->name, text, reply, gb_now() - start);
    note_modules(self);
    return status;
}

void gb_close_hosted(void *instance) {
    if (((gb_instance *)instance)->is_hosted)
        host(GB_HOST_CLOSE, "");
}
