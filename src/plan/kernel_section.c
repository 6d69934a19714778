#include "plan/kernel_section.h"

#include <math.h>

#include "base/files.h"
#include "plan/plan.h"

/* Those that end in a dot are followed by a name. A kernel may have a variant's keys too. */
static const char *const kernel_keys[] = {
    "size.",      "check.",  "arg.", "fill.", "expected.", "reference",
    "reference.", "promise", "rtol", "atol",  "atol.",     "operations",
    "bytes",      "seed",    "size", "form",  NULL};
static const char kernel_prefixes[] =
    ", size. (a size of the case), check. (its untimed values), arg. (an argument), fill. (an "
    "input's values), expected. (an output's values), atol. (its slack) or reference. (a key of "
    "the reference)";
static const char *const variant_keys[] = {"source", "entry",  "define.", "block", "grid",
                                           "shared", "flags",  "where",   "args",  "gate_threshold",
                                           "python", "arrays", "backend", NULL};

static const char *const added_keys[] = {"algorithm", "python", "arrays", "backend", "define.",
                                         "outputs",   "metric", "rtol",   NULL};

/* Keys, perhaps with a prefix, and those that apply where they are missing. */
typedef struct {
    gb_description *description;
    const GArray *own, *inherited;
    const char *prefix;
} reader;

bool gb_is_kernel_section(const gb_ini_section *text) {
    return strcasecmp(text->word, "kernel") == 0 && !gb_ini_key_named(text->keys, "algorithm");
}

bool gb_is_variant_section(const gb_ini_section *text) {
    return strcasecmp(text->word, "variant") == 0 && !gb_ini_key_named(text->keys, "algorithm");
}

bool gb_is_added_section(const gb_ini_section *text) {
    return strcasecmp(text->word, "variant") == 0 && gb_ini_key_named(text->keys, "algorithm") &&
           gb_ini_key_named(text->keys, "python");
}

/* ---- Keys ---- */

/* What follows "KIND." in a key's name, or NULL. */
static const char *name_after(const gb_ini_key *key, const char *kind) {
    return strncasecmp(key->name, kind, strlen(kind)) == 0 ? key->name + strlen(kind) : NULL;
}

static bool is_among(const char *name, const char *const *keys) {
    for (; *keys; keys++)
        if (g_str_has_suffix(*keys, ".") ? strncasecmp(name, *keys, strlen(*keys)) == 0
                                         : strcasecmp(name, *keys) == 0)
            return true;
    return false;
}

static gb_status check_key(const gb_ini_key *key, const gb_ini_section *text) {
    bool is_kernels = gb_is_kernel_section(text), is_added = gb_is_added_section(text);
    const char *of_reference = is_kernels ? name_after(key, "reference.") : NULL;
    const char *name = of_reference ? of_reference : key->name, *dot = strchr(name, '.');
    const char *const *own_keys = is_added ? added_keys : variant_keys;
    is_kernels &= !of_reference;
    if (is_among(name, own_keys) || (is_kernels && is_among(name, kernel_keys))) {
        if (!*key->text && !name_after(key, "define.") && strcasecmp(name, "flags") != 0)
            return gb_fail(GB_BAD_INPUT, "%s has no value", key->name);
        return dot ? gb_check_identifier(dot + 1) : GB_OK;
    }
    if (!is_added && is_among(name, kernel_keys))
        return gb_fail(GB_BAD_INPUT, "%s belongs in the [kernel] section, as all variants share it",
                       name);
    if (dot)
        return gb_fail(
            GB_BAD_INPUT,
            "unknown key \"%s\"; a name may follow define. (a macro, which a list sweeps)%s", name,
            is_kernels ? kernel_prefixes : "");
    g_autoptr(GPtrArray) known = gb_new_memory();
    for (int i = !is_kernels; i < 2; i++)
        for (const char *const *each = i ? own_keys : kernel_keys; *each; each++)
            gb_keep_text(known, "%s%s", *each, g_str_has_suffix(*each, ".") ? "NAME" : "");
    return gb_fail_unknown("key", name, (const char *const *)known->pdata, known->len);
}

static gb_status check_keys(const gb_ini_section *text) {
    GB_EACH_IN (const gb_ini_key, key, text->keys) {
        if (strstr(key->text, GB_BLANK))
            return gb_refuse(key->where, "%s still has a blank, " GB_BLANK ", to fill in",
                             key->name);
        if (check_key(key, text))
            return gb_blame(key->where);
    }
    return GB_OK;
}

static gb_formula formula_of(const gb_ini_key *key) {
    return (gb_formula){key->text, gb_intern("%s: %s", key->where, key->name)};
}

/* Leaves the choice alone if the key is missing. */
#define CHOOSE(what, given, names, choice)                                                         \
    ((given).text && GB_CHOOSE(what, (given).text, names, choice) && gb_blame((given).where))

static gb_formula formula_named(const reader *self, const char *name) {
    g_autofree char *whole = g_strconcat(self->prefix, name, NULL);
    const gb_ini_key *key = gb_ini_key_named(self->own, whole);
    key = key || !self->inherited ? key : gb_ini_key_named(self->inherited, name);
    return key ? formula_of(key) : (gb_formula){0};
}

/* ---- Sizes and defines ---- */

static bool is_decimal(const char *text) {
    gint64 number = 0;
    return g_ascii_string_to_signed(text, 10, INT64_MIN, INT64_MAX, &number, NULL) &&
           g_str_equal(gb_format_short("%" G_GINT64_FORMAT, number).text, text);
}

/* Its first value is its preset. Two places are left for the seed and the hidden key. */
static gb_status add_list(const gb_ini_key *key, const char *name, bool is_size, gb_param *table) {
    int count = 0;
    for (; table[count].name; count++)
        if (g_str_equal(table[count].name, name))
            return GB_OK;
    if (count == GB_MAX_VALUES - 2)
        return gb_refuse(key->where, "there may be %d sizes, and as many defines", count);
    g_auto(GStrv) items = gb_split_items(key->text);
    bool is_whole = true;
    for (char **item = items; *item && !is_size; item++)
        is_whole &= is_decimal(*item);
    table[count] = (gb_param){name,
                              is_whole ? GB_INT : GB_TEXT,
                              .preset = gb_intern("%s", items[0]),
                              .always_named = is_size || items[1],
                              .help = key->where,
                              .tuning = items[1] ? key->text : NULL};
    if (is_whole) {
        table[count].min = is_size ? 0 : INT64_MIN;
        table[count].max = is_size ? 1LL << 53 : INT64_MAX;
    }
    return gb_check_list(&table[count], key);
}

static gb_param *end_of(gb_param *table) {
    while (table->name)
        table++;
    return table;
}

static void add_hidden(gb_param *table, const char *key, const char *value) {
    *end_of(table) = (gb_param){key, GB_TEXT, .preset = value, .is_optional = true};
}

static gb_status add_checks(const reader *self, const gb_ini_key *key, const char *name) {
    gb_description *description = self->description;
    const gb_param *size = gb_param_named(description->params, name);
    if (!size || !g_str_equal(size->name, name))
        return gb_refuse(key->where, "there is no size.%s", name);
    description->checks[size - description->params] = key->text;
    return gb_check_list(size, key);
}

static gb_status read_sizes(const reader *self) {
    gb_param *table = self->description->params;
    GB_EACH_IN (const gb_ini_key, key, self->own) {
        const char *name = name_after(key, "size.");
        if (name && strcasecmp(name, "seed") == 0)
            return gb_refuse(key->where, "the seed is a key of its own, and no size");
        if (name && add_list(key, name, true, table))
            return gb_failure();
    }
    GB_EACH_IN (const gb_ini_key, key, self->own)
        if (name_after(key, "check.") && add_checks(self, key, name_after(key, "check.")))
            return gb_failure();
    *end_of(table) = (gb_param){"seed", GB_INT, .max = INT64_MAX, .preset = "1",
                                .help = "of the inputs' random values"};
    return GB_OK;
}

static gb_status read_defines(const GArray *keys, const char *prefix, gb_param *table) {
    const char *kind = gb_intern("%sdefine.", prefix);
    GB_EACH_IN (const gb_ini_key, key, keys)
        if (name_after(key, kind) && add_list(key, name_after(key, kind), false, table))
            return gb_failure();
    return GB_OK;
}

/* A misspelt sweep would time one kernel under several names. The suite is among the files. */
static gb_status check_sweeps(const gb_description *description) {
    g_autoptr(GList) texts = g_hash_table_get_values(description->files);
    GB_EACH_IN (const gb_kernel_variant, variant, description->variants) {
        for (const gb_param *define = variant->settings; define->name; define++) {
            const char *mention = gb_intern("(?<!(?i:define)\\.)\\b%s\\b", define->name);
            bool is_idle = define->tuning;
            for (const GList *text = texts; text && is_idle; text = text->next)
                is_idle = !g_regex_match_simple(mention, text->data, G_REGEX_RAW, 0);
            if (is_idle)
                return gb_refuse(
                    define->help,
                    "%s is swept, but no source or expression names it; if it is used "
                    "unseen, as by a toolkit's header, ## or **kwargs, name it in a comment",
                    define->name);
        }
    }
    return GB_OK;
}

/* ---- Variants ---- */

static gb_status add_source(const reader *self, const char *file, const char *entry,
                            gb_kernel_variant *variant) {
    gb_code code;
    if (gb_load_code(self->description, file, formula_named(self, "flags").text, &code))
        return gb_failure();
    if (variant->sources[code.language].name)
        return gb_fail(GB_BAD_INPUT,
                       "a variant has one source for each language; give %s a [variant]", file);
    if (code.language == GB_OPENCL && !variant->grid.text)
        return gb_fail(GB_BAD_INPUT, "an OpenCL kernel needs %sblock and %sgrid", self->prefix,
                       self->prefix);
    code.entry = entry;
    variant->sources[code.language] = code;
    return GB_OK;
}

static gb_status read_launch(const reader *self, gb_kernel_variant *variant) {
    variant->block = formula_named(self, "block");
    variant->grid = formula_named(self, "grid");
    variant->shared = formula_named(self, "shared");
    variant->condition = formula_named(self, "where");
    if (!variant->block.text != !variant->grid.text)
        return gb_refuse(variant->where,
                         "a kernel needs both block, a group's items, and grid, the "
                         "number of groups");
    if (read_defines(self->own, self->prefix, variant->settings) ||
        (self->inherited && read_defines(self->inherited, "", variant->settings)))
        return gb_failure();
    add_hidden(variant->settings, GB_VARIANT_KEY, variant->name);
    return gb_order_arguments(self->description, formula_named(self, "args"), variant->arguments);
}

static gb_status read_arrays(const reader *self, gb_kernel_variant *variant, bool is_reference) {
    static const char *const libraries[] = {"numpy", "torch", "cupy", "jax"};
    static const char *const backends[] = {"cpu", "cuda"};
    gb_formula arrays = formula_named(self, "arrays"), backend = formula_named(self, "backend");
    int library = -1, place = 0;
    if (CHOOSE("library of arrays", arrays, libraries, &library))
        return gb_failure();
    if (is_reference && library > 1)
        return gb_refuse(arrays.where, "a reference takes numpy or torch");
    variant->sources[GB_PYTHON].arrays = library < 0 ? NULL : libraries[library];
    variant->backends = library == 0 ? "cpu" : library == 2 ? "cuda" : "cpu,cuda";
    if (!backend.text)
        return GB_OK;
    if (CHOOSE("backend for Python", backend, backends, &place))
        return gb_failure();
    if (!strstr(variant->backends, backends[place]))
        return gb_refuse(backend.where, "%s has no arrays there", arrays.text);
    variant->backends = backends[place];
    return GB_OK;
}

/* A function takes the scalars that it names, and has no local memory. */
static gb_status read_function(const reader *self, gb_formula given, gb_kernel_variant *variant) {
    const char *file = NULL, *entry = NULL;
    gb_split_function(self->description, given.text, &file, &entry);
    if (!g_str_has_suffix(file, ".py"))
        return gb_refuse(given.where, "expected FILE.py:FUNCTION");
    if (add_source(self, file, entry, variant))
        return gb_blame(given.where);
    const gb_argument **kept = variant->arguments;
    for (const gb_argument *const *each = variant->arguments; *each; each++)
        if ((*each)->role != GB_SCALAR && (*each)->role != GB_LOCAL)
            *kept++ = *each;
    *kept = NULL;
    variant->block = variant->grid = (gb_formula){0};
    return read_arrays(self, variant, false);
}

static gb_status check_name(const char *what, const char *name, const char *where) {
    enum { LONGEST = 31 }; /* a kernel's name is a stage's too */
    if (*name && strlen(name) <= LONGEST && g_utf8_validate(name, -1, NULL) &&
        !strpbrk(name, "/\\,=\" \t"))
        return GB_OK;
    return gb_refuse(
        where, "\"%s\" cannot name a %s; write [%s NAME], with one word of at most %d characters",
        name, what, what, LONGEST);
}

static gb_status read_variant(const reader *self, const char *name, const char *where) {
    gb_description *description = self->description;
    gb_formula source = formula_named(self, "source"), entry = formula_named(self, "entry");
    gb_formula python = formula_named(self, "python");
    if (check_name("variant", name, where))
        return gb_failure();
    bool is_taken = strcasecmp(name, GB_REFERENCE_VARIANT) == 0 || strcasecmp(name, "all") == 0;
    GB_EACH_IN (const gb_kernel_variant, other, description->variants)
        is_taken |= strcasecmp(other->name, name) == 0;
    if (is_taken || !source.text == !python.text)
        return gb_fail(GB_BAD_INPUT,
                       is_taken      ? "%s: the variant's name %s is taken"
                       : source.text ? "%s: the variant %s has both `source` and `python`"
                                     : "%s: the variant %s has no source",
                       where, name);
    gb_kernel_variant *variant = gb_append(description->variants, NULL);
    *variant = (gb_kernel_variant){name, where, .gate_threshold = NAN};
    gb_formula threshold = formula_named(self, "gate_threshold");
    if (read_launch(self, variant) ||
        gb_read_percent(threshold.where, threshold.text, &variant->gate_threshold))
        return gb_failure();
    if (python.text)
        return read_function(self, python, variant);
    if (gb_ini_key_named(self->own, "arrays") || gb_ini_key_named(self->own, "backend"))
        return gb_refuse(where, "`arrays` and `backend` are only for `python`");
    g_auto(GStrv) files = gb_split_commas(source.text);
    for (char **file = files; *file; file++)
        if (add_source(self, *file, entry.text ? entry.text : description->algorithm.name, variant))
            return gb_blame(source.where);
    return variant->sources[GB_PYTHON].name
               ? gb_refuse(source.where, "write `python = FILE.py:FUNCTION` for Python")
               : GB_OK;
}

static const gb_ini_key *code_key(const GArray *keys) {
    const gb_ini_key *source = gb_ini_key_named(keys, "source");
    return source ? source : gb_ini_key_named(keys, "python");
}

/* A variant with a source of its own takes nothing from a kernel that has another. */
static gb_status read_variants(const reader *self, const gb_ini_section *texts, size_t count) {
    const gb_ini_key *source = code_key(self->own);
    if (source) {
        g_autofree char *first = g_strndup(source->text, strcspn(source->text, ","));
        if (read_variant(self, gb_intern_owned(gb_name_after_file(first)), texts->where))
            return gb_failure();
    }
    for (const gb_ini_section *text = texts + 1;
         text < texts + count && gb_is_variant_section(text) &&
         g_str_equal(text->suite, texts->suite);
         text++) {
        bool stands_alone = source && code_key(text->keys);
        reader own = {self->description, text->keys, stands_alone ? NULL : self->own, ""};
        if (check_keys(text) || read_variant(&own, text->name, text->where))
            return gb_failure();
    }
    return self->description->variants->len
               ? GB_OK
               : gb_refuse(texts->where, "the kernel has no source, and no [variant] follows it");
}

/* ---- The problem ---- */

static gb_status read_reference(const reader *kernel) {
    gb_description *description = kernel->description;
    gb_formula given = formula_named(kernel, "reference");
    reader self = {description, kernel->own, NULL, "reference."};
    gb_kernel_variant *reference = &description->reference;
    GB_EACH (argument, description->arguments, description->argument_count) {
        const gb_fill_rule *file = &argument->expected;
        if (file->path && given.text)
            return gb_fail(GB_BAD_INPUT, "%s stands in place of a reference; leave one out",
                           file->formula.where);
        if (!file->path && !given.text && gb_is_written(argument))
            return gb_refuse(
                description->where,
                "nothing would check %s; give `reference = FILE:FUNCTION`, or expected.%s",
                argument->name, argument->name);
    }
    if (!given.text)
        return GB_OK;
    *reference = (gb_kernel_variant){.name = GB_REFERENCE_VARIANT, .where = given.where};
    const char *file = NULL, *entry = NULL;
    gb_split_function(description, given.text, &file, &entry);
    if (read_launch(&self, reference))
        return gb_failure();
    return add_source(&self, file, entry, reference) ? gb_blame(given.where)
                                                     : read_arrays(&self, reference, true);
}

static gb_status read_form(const reader *self) {
    static const char *const forms[] = {"kernelbench"};
    gb_formula given = formula_named(self, "form");
    if (CHOOSE("form", given, forms, &(int){0}))
        return gb_failure();
    self->description->has_models = given.text;
    return given.text &&
                   g_strcmp0(self->description->reference.sources[GB_PYTHON].arrays, "torch") != 0
               ? gb_refuse(given.where,
                           "it needs `reference = PROBLEM.py:Model` and `reference.arrays = torch`")
               : GB_OK;
}

static gb_status read_promise(const reader *self) {
    gb_description *description = self->description;
    bool has_floats = false;
    gb_formula slack = {0};
    GB_EACH (argument, description->arguments, description->argument_count) {
        has_floats |= gb_is_written(argument) && gb_type_precision(argument->type);
        slack = argument->atol.text ? argument->atol : slack;
    }
    int promise = has_floats || slack.text ? GB_TOLERANCE : GB_EXACT;
    gb_formula given = formula_named(self, "promise");
    if (CHOOSE("promise", given, gb_promise_names, &promise))
        return gb_failure();
    description->promise = promise;
    description->rtol = formula_named(self, "rtol");
    description->atol = formula_named(self, "atol");
    gb_formula loose = description->rtol.text ? description->rtol : description->atol;
    if (loose.text && !has_floats)
        return gb_fail(GB_BAD_INPUT, "%s is for floats; atol.NAME lets integers be off",
                       loose.where);
    loose = loose.text ? loose : slack;
    return loose.text && promise == GB_EXACT ? gb_refuse(loose.where, "the promise is exact")
                                             : GB_OK;
}

static gb_status read_arguments(const reader *self) {
    static const struct {
        const char *kind;
        gb_status (*read)(gb_description *description, const char *name, gb_formula text);
    } kinds[] = {{"arg.", gb_add_argument},
                 {"fill.", gb_set_fill},
                 {"expected.", gb_set_expected},
                 {"atol.", gb_set_atol}};
    GB_EACH (each, kinds, G_N_ELEMENTS(kinds)) {
        GB_EACH_IN (const gb_ini_key, key, self->own) {
            const char *name = name_after(key, each->kind);
            gb_formula text = name ? formula_of(key) : (gb_formula){0};
            if (name && each->read(self->description, name, text))
                return gb_blame(text.where);
        }
    }
    GB_EACH (argument, self->description->arguments, self->description->argument_count)
        if (gb_is_written(argument))
            return GB_OK;
    return gb_refuse(self->description->where,
                     "no argument is `out` or `inout`, so there is nothing to check");
}

static gb_status read_kernel(const reader *self, const gb_ini_section *texts, size_t count) {
    gb_description *description = self->description;
    if (check_name("kernel", description->algorithm.name, texts->where) || read_sizes(self) ||
        read_arguments(self) || read_promise(self) || read_reference(self) || read_form(self) ||
        read_variants(self, texts, count))
        return gb_failure();
    description->operations = formula_named(self, "operations");
    description->bytes = formula_named(self, "bytes");
    return GB_OK;
}

static gb_status read_added(const reader *self, const gb_algorithm *algorithm) {
    gb_description *description = self->description;
    const char *name = description->algorithm.name;
    description->algorithm.name = gb_intern("%s/%s", algorithm->name, name);
    description->rtol = formula_named(self, "rtol");
    description->addition = (gb_addition){algorithm, formula_named(self, "metric").text,
                                          formula_named(self, "outputs"), NAN};
    return read_variant(self, name, description->where) ? gb_failure()
                                                        : gb_check_addition(description);
}

static gb_status read_all(const reader *self, const gb_ini_section *texts, size_t count,
                          const gb_algorithm *extended) {
    gb_description *description = self->description;
    const char *suite_text = NULL;
    if (check_keys(texts) ||
        gb_keep_file(description, description->suite + strlen(description->root), &suite_text) ||
        (extended ? read_added(self, extended) : read_kernel(self, texts, count)) ||
        check_sweeps(description))
        return gb_failure();
    /* Its line tells it from the suite's other kernels. */
    const char *key =
        gb_intern("%s", gb_digest_extend(description->digest, strrchr(texts->where, ':')).hex);
    add_hidden(description->params, GB_KERNEL_KEY, key);
    if (extended) {
        add_hidden(((gb_kernel_variant *)description->variants->data)->settings, GB_KERNEL_KEY,
                   key);
        gb_make_added_variant(description);
    } else {
        gb_make_algorithm(description);
    }
    return GB_OK;
}

gb_status gb_read_kernel(const gb_ini_section *texts, size_t count, const char *root,
                         const gb_algorithm *extended, gb_description **description) {
    gb_description *made = gb_description_new();
    reader self = {made, texts->keys, NULL, ""};
    /* The folder may be a link, out of which ".." leads elsewhere than its name suggests. */
    g_autofree char *folder = *root ? g_strdup(texts->folder) : realpath(texts->folder, NULL);
    made->suite = gb_keep(made->memory,
                          g_build_filename(folder ? folder : "/", basename(texts->suite), NULL));
    made->root = gb_intern("%s", root);
    made->origin =
        gb_intern(GB_SUITE_PREFIX "%s%s%s", root, *root ? "/." : "", made->suite + strlen(root));
    made->where = texts->where;
    made->algorithm.name = texts->name;
    if (!gb_is_regular_file(made->suite))
        gb_refuse(texts->where, "workers read the section again, so it must be in a regular file");
    else if (!read_all(&self, texts, count, extended))
        return *description = gb_register_description(made), GB_OK;
    gb_description_free(made);
    return gb_failure();
}
