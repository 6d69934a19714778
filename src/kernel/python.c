/* A suite's Python functions. One interpreter serves them all, since NumPy is slow to load.
 *
 * A request is a line of JSON and then the inputs' bytes, and its reply has the outputs' bytes. */
#include <inttypes.h>
#include <unistd.h>

#include "base/files.h"
#include "base/host.h"
#include "kernel/python.h"

static gb_child interpreter;
static const char *served; /* the suite's path; another's modules may have the same names */

const char *gb_python_name(void) {
    return gb_variable_or("GPUBENCH_PYTHON", "python3");
}

char **gb_python_command(const char *script, const char *first, const char *second) {
    /* Python puts the working folder on its path, whose files are none of the suite's. */
    static const char loader[] =
        "import sys\n"
        "sys.path = [folder for folder in sys.path if folder]\n"
        "import ctypes, signal\n"
        "ctypes.CDLL(None).prctl(1, signal.SIGKILL)  # PR_SET_PDEATHSIG\n"
        "if signal.getsignal(signal.SIGINT) is signal.default_int_handler:\n"
        "    signal.signal(signal.SIGINT, signal.SIG_DFL)\n"
        "for name in 'gb_calls', 'gb_arrays', 'gb_models', '__main__':\n"
        "    module = sys.modules.setdefault(name, type(sys)(name))\n"
        "    exec(compile(sys.argv.pop(1), '<gpubench>', 'exec'), vars(module))\n";
    const char *words[] = {gb_python_name(),
                           "-Buc",
                           loader,
                           gb_embedded_text(gb_embedded_glue, "gb_calls.py"),
                           gb_embedded_text(gb_embedded_glue, "gb_arrays.py"),
                           gb_embedded_text(gb_embedded_glue, "gb_models.py"),
                           gb_embedded_text(gb_embedded_glue, script),
                           first,
                           second,
                           NULL};
    return g_strdupv((char **)words);
}

static gb_status start(const char *suite) {
    if (g_strcmp0(served, suite) != 0)
        gb_child_kill(&interpreter);
    served = gb_intern("%s", suite);
    g_auto(GStrv) words = interpreter.id ? NULL : gb_python_command("bridge.py", NULL, NULL);
    return words && gb_spawn(*words, (const char *const *)words, environ, GB_ON_STDIN, &interpreter)
               ? gb_refuse("the suite needs Python with NumPy (set GPUBENCH_PYTHON)", "%s",
                           gb_error_message())
               : GB_OK;
}

/* As text, since JSON has no infinities, and Jansson no unsigned integers. */
static json_t *scalar_json(gb_type type, gb_arg value) {
    if (gb_type_precision(type))
        return json_sprintf("%a", gb_array_at(&(gb_array){type, .data = &value.value}, 0, 0));
    return type == GB_U64 ? json_sprintf("%" PRIu64, (uint64_t)value.value.integer)
                          : json_sprintf("%" PRId64, value.value.integer);
}

/* The values may be NULL. */
static json_t *values_json(const gb_values *values) {
    json_t *object = json_object();
    for (int i = 0; values && i < values->count; i++)
        if (!gb_is_hidden(values->items[i].name))
            json_object_set_new(object, values->items[i].name, json_string(values->items[i].text));
    return object;
}

/* A scalar that depends on a define is no part of the problem. */
static json_t *numbers_json(const gb_tensors *tensors, const gb_values *settings) {
    json_t *numbers = values_json(tensors->params);
    g_autoptr(gb_scope) scope = gb_scope_new(tensors->params, settings);
    GB_EACH (argument, tensors->description->arguments, tensors->description->argument_count) {
        gb_arg value;
        if (argument->role != GB_SCALAR)
            json_object_del(numbers, argument->name);
        else if (!gb_scalar_value(scope, argument, &value))
            json_object_set_new(numbers, argument->name, scalar_json(argument->type, value));
    }
    return numbers;
}

/* A path need not be UTF-8. */
static json_t *path_json(const char *path) {
    g_autoptr(GString) hex = g_string_new(NULL);
    for (; *path; path++)
        g_string_append_printf(hex, "%02x", (unsigned char)*path);
    return json_string(hex->str);
}

json_t *gb_call_json(const gb_code *code, const gb_tensors *tensors, const gb_values *settings) {
    const gb_description *description = tensors->description;
    const char *problem =
        description->has_models ? description->reference.sources[GB_PYTHON].path : "";
    /* An algorithm's parameters may be words, as defines may. */
    bool is_added = description->addition.algorithm;
    json_t *defines = values_json(is_added ? tensors->params : NULL);
    json_object_update_new(defines, values_json(settings));
    return json_pack("{so so ss ss? so so sb}", "path", path_json(code->path), "problem",
                     path_json(problem), "function", code->entry, "arrays", code->arrays, "numbers",
                     is_added ? json_object() : numbers_json(tensors, settings), "defines", defines,
                     "is_added", is_added);
}

json_t *gb_tensor_json(const gb_tensor *tensor, gb_type used_as) {
    json_t *shape = json_array();
    for (int i = 0; i < tensor->rank; i++)
        json_array_append_new(shape, json_integer(tensor->shape[i]));
    return json_pack("{ss ss ss so}", "name", tensor->argument->name, "type",
                     gb_dtype_names[tensor->argument->type], "as", gb_dtype_names[used_as], "shape",
                     shape);
}

static json_t *tensors_json(const gb_tensor *tensors, int count, bool is_wide) {
    json_t *list = json_array();
    GB_EACH (tensor, tensors, count) {
        gb_type type = tensor->argument->type;
        gb_type used = !gb_type_precision(type)    ? type
                       : is_wide || type == GB_F64 ? GB_F64
                                                   : GB_F32;
        json_t *entry = gb_tensor_json(tensor, used);
        if (tensor->argument->is_bool)
            json_object_set_new(entry, "as", json_string("bool"));
        json_array_append_new(list, entry);
    }
    return list;
}

gb_status gb_call_python(const gb_code *code, const gb_tensors *tensors, bool is_wide,
                         int64_t seed) {
    if (start(tensors->description->suite))
        return gb_failure();
    json_auto_t *request = gb_call_json(code, tensors, NULL);
    json_object_update_new(
        request, json_pack("{sI so so}", "seed", (json_int_t)seed, "inputs",
                           tensors_json(tensors->inputs, tensors->input_count, is_wide), "outputs",
                           tensors_json(tensors->outputs, tensors->output_count, is_wide)));
    g_autofree char *line = json_dumps(request, JSON_COMPACT);
    gb_child_send(&interpreter, line, strlen(line));
    return gb_child_call(&interpreter, code, tensors);
}
