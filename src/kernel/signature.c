/* Holding a variant's arguments against its entry's parameters. OpenCL tells those. For CUDA and C,
 * code after the user's lets the compiler do it. */

#include "base/files.h"
#include "device/device.h"
#include "kernel/algorithm.h"

#define CALLER "__attribute__((visibility(\"default\"))) const char *" GB_CALLER

/* The first of each is C's. */
static const char *const spellings[] = {
    [GB_F16] = "unsigned short, half, __half",
    [GB_BF16] = "unsigned short, __nv_bfloat16, nv_bfloat16",
    [GB_F32] = "float",
    [GB_F64] = "double",
    [GB_I8] = "signed char, char, int8_t",
    [GB_I16] = "short, short int, int16_t",
    [GB_I32] = "int, signed, signed int, int32_t",
    [GB_I64] = "long long, long, long int, long long int, int64_t, ptrdiff_t, ssize_t",
    [GB_U8] = "unsigned char, uchar, uint8_t, bool",
    [GB_U16] = "unsigned short, ushort, uint16_t",
    [GB_U32] = "unsigned, unsigned int, uint, uint32_t",
    [GB_U64] =
        "unsigned long long, unsigned long, unsigned long long int, ulong, uint64_t, size_t"};

bool gb_type_from_source(const char *name, gb_type *type, int *lanes) {
    size_t length = strlen(name);
    while (length && g_ascii_isdigit(name[length - 1]) && !g_str_has_suffix(name, "bfloat16"))
        length--;
    *lanes = name[length] ? (int)strtol(name + length, NULL, 10) : 1;
    g_autofree char *element = g_strndup(name, length);
    for (*type = 0; *type <= GB_U64; ++*type) {
        g_auto(GStrv) names = gb_split_commas(spellings[*type]);
        if (g_strv_contains((const char *const *)names, element))
            return *lanes >= 1 && *lanes <= 16;
    }
    return false;
}

static int letter_of(gb_type type) {
    return type == GB_BF16 ? 'b' : gb_type_precision(type) ? 'f' : 'i';
}

void gb_append_cuda_checks(GString *text, const gb_kernel_variant *variant, const char *entry) {
    g_autofree char *name = g_strescape(entry, NULL);
    g_string_append_printf(text,
                           "#line 1 \"signature.cuh\"\n%s#line 1 \"entry\"\n"
                           "typedef decltype(gb_parameters_of(%s)) gb_parameters;\n",
                           gb_embedded_text(gb_embedded_glue, "signature.cuh"), entry);
    int count = 0, streams = !variant->grid.text;
    for (const gb_argument *const *each = variant->arguments; *each; each++) {
        const gb_argument *argument = *each;
        if (argument->role == GB_LOCAL)
            continue;
        /* As a template, so that the message has the parameter's type. */
        g_string_append_printf(
            text,
            "#line 1 \"arg.%s\"\ntemplate <class its_type> struct parameter_%d { static_assert(\n"
            "gb_fits<its_type, %d, '%c', %zu>::gb_holds,\n"
            "\"arg.%s is %s, and parameter %d of %s is not\"); };\n"
            "template struct parameter_%d<gb_at<gb_parameters, %d>::gb_type>;\n",
            argument->name, count + 1, argument->role != GB_SCALAR, letter_of(argument->type),
            gb_type_size(argument->type), argument->name, gb_argument_text(argument), count + 1,
            name, count + 1, count);
        count++;
    }
    g_string_append_printf(
        text,
        "#line 1 \"entry\"\nstatic_assert(gb_at<gb_parameters, 0>::gb_streams == %d,\n\"%s %s\");\n"
        "static_assert(gb_parameters::gb_count - gb_at<gb_parameters, 0>::gb_streams <= %d,\n"
        "\"%s has more parameters than the suite's %d arguments\");\n",
        streams, name,
        streams ? "takes no cudaStream_t, as a host launcher must; a kernel needs block and grid"
                : "takes a stream, as a host launcher does; leave block and grid out",
        count, name, count);
    if (streams)
        g_string_append_printf(text,
                               "extern \"C\" " CALLER "(void **gb_all, void *gb_on) {\n"
                               "gb_invoke(%s, gb_parameters(), gb_all, gb_on);\n"
                               "cudaError_t gb_error = cudaGetLastError();\n"
                               "return gb_error ? cudaGetErrorString(gb_error) : 0; }\n",
                               entry);
}

static void append_c_argument(GString *text, const gb_argument *argument, int place,
                              bool passes_rows) {
    gb_type type = argument->type;
    g_autofree char *name = g_strndup(spellings[type], strcspn(spellings[type], ","));
    g_string_append_printf(text, "\n#line 1 \"arg.%s\"\n", argument->name);
    if (argument->role == GB_SCALAR) {
        g_string_append_printf(text, "*(%s *)gb_all[%d]", name, place);
        return;
    }
    /* These have several spellings, which C tells apart. */
    bool is_typed = type == GB_F32 || type == GB_F64 || type == GB_I32 || type == GB_U32;
    g_string_append_printf(text, "(%s (*)", is_typed ? name : "void");
    g_auto(GStrv) sides = gb_split_items(argument->formula.text);
    for (char **side = sides + 1; *side && passes_rows && is_typed; side++)
        g_string_append(text, "[gb_any]");
    g_string_append_printf(text, ") *(void **)gb_all[%d]", place);
}

void gb_append_c_caller(GString *text, const gb_kernel_variant *variant, const char *entry,
                        bool passes_rows) {
    static const char *const faults[] = {"incompatible-pointer-types", "int-conversion",
                                         "implicit-function-declaration", "float-conversion"};
    GB_EACH (fault, faults, G_N_ELEMENTS(faults))
        g_string_append_printf(text, "#pragma GCC diagnostic error \"-W%s\"\n", *fault);
    g_string_append_printf(text,
                           "#line 1 \"entry\"\n" CALLER "(void **gb_all, void *gb_on) {\n"
                           "int gb_any = !gb_on; (void)gb_any; %s(",
                           entry);
    int count = 0;
    for (const gb_argument *const *each = variant->arguments; *each; each++) {
        if ((*each)->role == GB_LOCAL)
            continue;
        g_string_append(text, count ? "," : "");
        append_c_argument(text, *each, count++, passes_rows);
    }
    g_string_append(text, "\n); return 0; }\n");
}

/* Signs are not told apart, and an integer may carry the bits of a 16-bit number. */
static bool fits(const gb_argument *argument, const gb_parameter *parameter) {
    int passing = argument->role == GB_SCALAR  ? GB_BY_VALUE
                  : argument->role == GB_LOCAL ? GB_LOCAL_POINTER
                                               : GB_GLOBAL_POINTER;
    gb_type type;
    int lanes = 1;
    if ((int)parameter->passing != passing)
        return false;
    if (!gb_type_from_source(parameter->type, &type, &lanes))
        return true;
    size_t size = gb_type_size(type);
    return size == gb_type_size(argument->type) && (lanes == 1 || passing != GB_BY_VALUE) &&
           (letter_of(type) == letter_of(argument->type) || (letter_of(type) == 'i' && size == 2));
}

gb_status gb_check_parameters(gb_device *device, gb_kernel *kernel,
                              const gb_kernel_variant *variant, const char *entry) {
    static const char *const spaces[] = {"", "global ", "local "};
    g_autoptr(GArray) parameters = GB_ARRAY_OF(gb_parameter);
    if (!gb_kernel_parameters(device, kernel, parameters))
        return GB_OK;
    const gb_argument *const *argument = variant->arguments;
    GB_EACH_IN (const gb_parameter, parameter, parameters) {
        g_autofree char *own = g_strdup_printf("parameter %d of %s is `%s%s %s%s`",
                                               (int)(argument - variant->arguments) + 1, entry,
                                               spaces[parameter->passing], parameter->type,
                                               parameter->passing ? "*" : "", parameter->name);
        if (!*argument)
            return gb_fail(GB_BUILD_FAILED, "%s: %s, and the suite has no argument for it",
                           variant->where, own);
        if (!fits(*argument, parameter))
            return gb_fail(GB_BUILD_FAILED, "%s is %s, and %s", (*argument)->formula.where,
                           gb_argument_text(*argument), own);
        argument++;
    }
    return *argument ? gb_fail(GB_BUILD_FAILED, "%s is one too many: %s has %u parameter%s",
                               (*argument)->formula.where, entry, parameters->len,
                               gb_plural(parameters->len))
                     : GB_OK;
}
