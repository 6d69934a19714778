/* The texts of a suite that declare arguments and give their values. Failures do not name the key.
 */

#include "kernel/description.h"

gb_status gb_check_identifier(const char *name) {
    if (g_regex_match_simple("^[A-Za-z_][A-Za-z0-9_]{0,30}$", name, G_REGEX_RAW, 0))
        return GB_OK;
    return gb_fail(GB_BAD_INPUT, "\"%s\" is no name of up to 31 letters, digits and underscores",
                   name);
}

/* The pattern's groups from the first on; or false. */
static bool match(const char *pattern, const char *text, const char **parts) {
    g_autoptr(GRegex) regex = g_regex_new(pattern, G_REGEX_RAW | G_REGEX_CASELESS, 0, NULL);
    g_autoptr(GMatchInfo) found = NULL;
    if (!g_regex_match(regex, text, 0, &found))
        return false;
    for (int i = 0; i < g_regex_get_capture_count(regex); i++)
        parts[i] = gb_intern_owned(g_match_info_fetch(found, i + 1));
    return true;
}

/* Small integers are harmless as indices and counts, and bytes are data. */
static gb_fill_rule default_fill(const gb_argument *argument) {
    bool is_real = gb_type_precision(argument->type);
    const char *range = is_real                   ? "0, 1"
                        : argument->is_bool       ? "0, 2"
                        : argument->type == GB_U8 ? "0, 256"
                        : argument->type == GB_I8 ? "-128, 128"
                                                  : "0, 100";
    return (gb_fill_rule){is_real ? GB_NORMAL : GB_INTEGERS,
                          .formula = {range, argument->formula.where}};
}

gb_status gb_add_argument(gb_description *self, const char *name, gb_formula text) {
    static const char *const roles[] = {[GB_IN] = "in",
                                        [GB_OUT] = "out",
                                        [GB_INOUT] = "inout",
                                        [GB_WORKSPACE] = "scratch",
                                        [GB_LOCAL] = "local"};
    if (self->argument_count == GB_MAX_ARGUMENTS)
        return gb_fail(GB_BAD_INPUT, "a kernel may have %d arguments", GB_MAX_ARGUMENTS);
    const char *parts[3] = {0}; /* the role, the type and the expressions */
    int role = GB_SCALAR, outputs = 0;
    if (match("^(\\w+)\\s+(\\w+)\\s*\\[(.+)\\]$", text.text, parts)) {
        if (GB_CHOOSE("kind of array", parts[0], roles, &role))
            return gb_failure();
    } else if (!match("^(\\w+)\\s+([^][]+)$", text.text, parts + 1) ||
               !GB_CHOOSE("", parts[1], roles, &role)) {
        return gb_fail(GB_BAD_INPUT,
                       "expected a scalar like `int32 n`, or an array like `in "
                       "float32[n, n]`, not \"%s\"",
                       text.text);
    } else {
        role = GB_SCALAR;
    }
    gb_argument *added = &self->arguments[self->argument_count++];
    *added = (gb_argument){gb_intern("%s", name), role, .formula = {parts[2], text.where}};
    GB_EACH (argument, self->arguments, self->argument_count)
        outputs += gb_is_written(argument);
    if (outputs > GB_MAX_OUTPUTS)
        return gb_fail(GB_BAD_INPUT,
                       "a kernel may have %d outputs; `scratch` arrays are not checked",
                       GB_MAX_OUTPUTS);
    added->is_bool = g_ascii_strcasecmp(parts[1], "bool") == 0;
    if (GB_CHOOSE("type", added->is_bool ? "uint8" : parts[1], gb_dtype_names, (int *)&added->type))
        return gb_failure();
    added->fill = default_fill(added);
    return GB_OK;
}

/* NULL after a failure. */
static gb_argument *find_argument(const gb_description *self, const char *name) {
    const char *names[GB_MAX_ARGUMENTS];
    for (int i = 0; i < self->argument_count; i++)
        if (g_str_equal(names[i] = self->arguments[i].name, name))
            return (gb_argument *)&self->arguments[i];
    gb_fail_unknown("argument", name, names, self->argument_count);
    return NULL;
}

void gb_split_function(gb_description *self, const char *text, const char **file,
                       const char **entry) {
    const char *parts[2] = {0};
    bool has_entry = match("^(.+?\\.\\w+)\\s*:\\s*(.+)$", text, parts);
    *file = has_entry ? parts[0] : text;
    *entry = has_entry ? parts[1] : self->algorithm.name;
}

gb_status gb_set_fill(gb_description *self, const char *name, gb_formula text) {
    static const char *const kinds[] = {
        [GB_NORMAL] = "normal", [GB_UNIFORM] = "uniform", [GB_INTEGERS] = "integers"};
    gb_argument *argument = find_argument(self, name);
    if (!argument)
        return gb_failure();
    if (!gb_is_read(argument))
        return gb_fail(GB_BAD_INPUT, "only `in` and `inout` arrays are filled; one that must start "
                                     "with given values is `inout`");
    gb_fill_rule *rule = &argument->fill;
    const char *parts[2] = {"", ""};
    int kind = GB_CONSTANT;
    *rule = (gb_fill_rule){.kind = kind, .formula = text};
    if (match("^(normal|uniform|integers)\\s*(?|\\((.+)\\)|())$", text.text, parts)) {
        GB_CHOOSE("", parts[0], kinds, &kind);
        *rule = (gb_fill_rule){kind, .formula = {*parts[1] ? parts[1] : "0, 1", text.where}};
        if (kind == GB_INTEGERS ? !*parts[1] : !gb_type_precision(argument->type))
            return gb_fail(GB_BAD_INPUT, "integers are drawn by integers(a, b), from a to b - 1");
    } else if (match("\\.py\\s*(?::|$)", text.text, parts)) {
        const char *file = NULL, *entry = NULL;
        gb_split_function(self, text.text, &file, &entry);
        gb_status status = gb_load_code(self, file, NULL, &rule->code);
        rule->kind = GB_FROM_CODE;
        rule->code.entry = file == text.text ? argument->name : entry;
        return status;
    } else if (match("\\.(?!e\\d)[a-z][a-z0-9]+$", text.text, parts)) {
        rule->kind = GB_FROM_FILE;
        rule->path = gb_path_in_suite(self, text.text);
    }
    return GB_OK;
}

gb_status gb_set_atol(gb_description *self, const char *name, gb_formula text) {
    gb_argument *argument = find_argument(self, name);
    if (!argument)
        return gb_failure();
    argument->atol = text;
    return gb_is_written(argument) && !gb_type_precision(argument->type)
               ? GB_OK
               : gb_fail(GB_BAD_INPUT, "%s is no output of integers; others take `atol`", name);
}

gb_status gb_set_expected(gb_description *self, const char *name, gb_formula text) {
    gb_argument *argument = find_argument(self, name);
    if (!argument)
        return gb_failure();
    argument->expected =
        (gb_fill_rule){GB_FROM_FILE, text, .path = gb_path_in_suite(self, text.text)};
    return gb_is_written(argument) ? GB_OK : gb_fail(GB_BAD_INPUT, "%s is no output", name);
}

gb_status gb_order_arguments(const gb_description *self, gb_formula names,
                             const gb_argument **arguments) {
    for (int i = 0; i < self->argument_count && !names.text; i++)
        arguments[i] = &self->arguments[i];
    g_auto(GStrv) list = names.text ? gb_split_commas(names.text) : NULL;
    if (list && g_strv_length(list) > GB_MAX_ARGUMENTS)
        return gb_refuse(names.where, "a kernel may have %d arguments", GB_MAX_ARGUMENTS);
    for (int i = 0; list && list[i]; i++)
        if (!(arguments[i] = find_argument(self, list[i])))
            return gb_blame(names.where);
    return GB_OK;
}
