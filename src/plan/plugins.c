#include "plan/plan.h"

#include <dlfcn.h>
#include <errno.h>
#include <fenv.h>
#include <link.h>

#include <gpubench/plugin.h>

#include "base/files.h"
#include "plan/kernel_section.h"

typedef struct {
    const char *algorithm, *variant, *path;
} addition;

static GArray *known;       /* const gb_algorithm *, ending with NULL */
static GArray *additions;   /* addition */
static GSList *allocations; /* which last as long as the process */
static GSList *libraries;   /* their handles, newest first */
static int brought;         /* how many files came with them, their own included */

__attribute__((constructor)) static void make_lists(void) {
    known = g_array_new(true, true, sizeof(const gb_algorithm *));
    additions = GB_ARRAY_OF(addition);
}

static int add_file(struct dl_phdr_info *library, size_t size, void *names) {
    (void)size;
    g_ptr_array_add(names, (char *)library->dlpi_name);
    return 0;
}

static int loaded_files(void) {
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    dl_iterate_phdr(add_file, names);
    return (int)names->len;
}

static void *keep(void *memory) {
    allocations = g_slist_prepend(allocations, memory);
    return memory;
}

static const gb_algorithm **find_algorithm(const char *name) {
    GB_EACH_IN (const gb_algorithm *, each, known)
        if (strcmp((*each)->name, name) == 0)
            return each;
    return NULL;
}

/* The variant is NULL for the algorithm itself. */
static addition *find_addition(const char *algorithm, const char *variant) {
    GB_EACH_IN (addition, added, additions)
        if (g_str_equal(added->algorithm, algorithm) && g_strcmp0(added->variant, variant) == 0)
            return added;
    return NULL;
}

static bool has_added(const char *path) {
    GB_EACH_IN (const addition, added, additions)
        if (g_str_equal(added->path, path))
            return true;
    return false;
}

static size_t count_variants(const gb_variant *variants) {
    size_t count = 0;
    while (variants && variants[count].name)
        count++;
    return count;
}

static gb_status check_params(const gb_param *param) {
    for (; param && param->name; param++)
        if (!param->preset || (param->kind == GB_CHOICE && !param->choices))
            return gb_fail(GB_BAD_INPUT, "%s lacks its %s", param->name,
                           param->preset ? "choices" : "preset");
    return GB_OK;
}

/* The variants before this one in its table are those that it must not clash with. */
static gb_status check_variant(const gb_reference *reference, const gb_variant *table,
                               size_t index) {
    const gb_variant *variant = &table[index];
    bool is_taken = strcmp(variant->name, GB_REFERENCE_VARIANT) == 0;
    for (size_t i = 0; i < index; i++)
        is_taken |= strcmp(table[i].name, variant->name) == 0;
    if (is_taken)
        return gb_fail(GB_BAD_INPUT, "there is a variant %s already", variant->name);
    if (!variant->open || !variant->restart || !variant->iterate || !variant->read)
        return gb_fail(GB_BAD_INPUT, "%s lacks open, restart, iterate or read", variant->name);
    if (variant->promise != GB_EXACT && !variant->bounds && !reference->follow)
        return gb_fail(GB_BAD_INPUT, "%s is not exact, and so needs bounds", variant->name);
    return check_params(variant->settings);
}

static void start_nothing(const gb_case *problem, gb_array *outputs) {
    (void)problem, (void)outputs;
}

static const gb_algorithm *with_start(const gb_algorithm *algorithm) {
    gb_algorithm *copy = keep(gb_new(1, sizeof *copy));
    gb_reference *reference = keep(gb_new(1, sizeof *reference));
    *copy = *algorithm;
    *reference = *algorithm->reference;
    reference->start = reference->start ? reference->start : start_nothing;
    copy->reference = reference;
    return copy;
}

static gb_status add_algorithm(const char *path, const gb_algorithm *algorithm) {
    const gb_reference *reference = algorithm->reference;
    if (!algorithm->name)
        return gb_fail(GB_BAD_INPUT, "an algorithm lacks its name");
    if (check_params(algorithm->params))
        return gb_failure();
    if (find_algorithm(algorithm->name))
        return gb_fail(GB_BAD_INPUT, "there is an algorithm %s already", algorithm->name);
    if (!algorithm->outline || !algorithm->generate || !algorithm->variants || !reference ||
        !reference->step || !gb_param_named(algorithm->params, "seed"))
        return gb_fail(GB_BAD_INPUT, "%s lacks outline, generate, variants, a reference or a seed",
                       algorithm->name);
    for (size_t i = 0; algorithm->variants[i].name; i++)
        if (check_variant(reference, algorithm->variants, i))
            return gb_failure();
    algorithm = with_start(algorithm);
    gb_append(known, &algorithm);
    gb_append(additions, &(addition){algorithm->name, NULL, path});
    return GB_OK;
}

static gb_status extend_algorithm(const char *path, const gb_extension *extension,
                                  const gb_algorithm **slot) {
    if (!slot)
        return gb_fail(GB_BAD_INPUT, "it extends %s, and there is no such algorithm",
                       extension->algorithm);
    size_t old = count_variants((*slot)->variants), added = count_variants(extension->variants);
    gb_variant *variants = keep(gb_new(old + added + 1, sizeof *variants));
    for (size_t i = 0; i < old + added; i++) {
        variants[i] = i < old ? (*slot)->variants[i] : extension->variants[i - old];
        if (i >= old && check_variant((*slot)->reference, variants, i))
            return gb_failure();
        if (i >= old)
            gb_append(additions, &(addition){extension->algorithm, variants[i].name, path});
    }
    gb_algorithm *extended = keep(gb_new(1, sizeof *extended));
    *extended = **slot;
    extended->variants = variants;
    *slot = extended;
    return GB_OK;
}

gb_status gb_load_kernel(const gb_ini_section *texts, size_t count, const char *root,
                         const gb_algorithm **algorithm) {
    gb_description *description = NULL;
    if (gb_read_kernel(texts, count, root, NULL, &description))
        return gb_failure();
    const char *name = description->algorithm.name;
    addition *added = find_addition(name, NULL);
    *(added ? added : (addition *)gb_append(additions, NULL)) =
        (addition){name, NULL, description->origin};
    *algorithm = &description->algorithm;
    return GB_OK;
}

static bool has_variant(const gb_algorithm *algorithm, const gb_variant *wanted) {
    for (const gb_variant *each = algorithm->variants; each->name; each++)
        if (each->settings == wanted->settings)
            return true;
    return false;
}

gb_status gb_add_python_variant(const gb_ini_section *text, const char *root,
                                const gb_algorithm **algorithms) {
    const gb_algorithm *algorithm = NULL;
    gb_description *description = NULL;
    if (gb_section_algorithm(algorithms, text, &algorithm))
        return gb_failure();
    /* The interpreter's library does not lend a plug-in the functions that the program does. */
    if (*gb_plugin_of(algorithm->name, NULL))
        return gb_refuse(text->where, "%s is no built-in algorithm", algorithm->name);
    if (gb_read_kernel(text, 1, root, algorithm, &description))
        return gb_failure();
    while (*algorithms != algorithm)
        algorithms++;
    gb_extension extension = {algorithm->name, description->algorithm.variants};
    if (!has_variant(algorithm, extension.variants) &&
        extend_algorithm(description->origin, &extension, algorithms))
        return gb_blame(text->where);
    return GB_OK;
}

/* A kernel may have a built-in algorithm's name, and then takes its place. */
static gb_status load_suite(const char *root, const char *suite) {
    g_autofree char *path = g_strconcat(root, suite, NULL);
    g_autoptr(GArray) list = gb_new_ini_sections();
    gb_status status = gb_read_suites(path, list);
    const gb_ini_section *texts = (const gb_ini_section *)list->data;
    for (size_t i = 0; i < list->len && !status; i++) {
        const gb_algorithm *algorithm = NULL, **all = (const gb_algorithm **)known->data, *extended;
        if (gb_is_kernel_section(&texts[i]))
            status = gb_load_kernel(&texts[i], list->len - i, root, &algorithm);
        /* An export wants only the kernels, and has loaded no algorithms. */
        else if (gb_is_added_section(&texts[i]) && !gb_section_algorithm(all, &texts[i], &extended))
            status = gb_add_python_variant(&texts[i], root, all);
        if (!algorithm)
            continue;
        const gb_algorithm **slot = find_algorithm(algorithm->name);
        *(slot ? slot : (const gb_algorithm **)gb_append(known, NULL)) = algorithm;
    }
    return status;
}

gb_status gb_load_stored_kernel(const char *root, const char *suite, const char *name,
                                const gb_algorithm **algorithm) {
    if (load_suite(root, suite))
        return gb_failure();
    const gb_algorithm **slot = find_algorithm(name);
    *algorithm = slot ? *slot : NULL;
    return GB_OK;
}

static gb_status load(const char *name) {
    if (gb_is_suite(name)) {
        const char *start = name + strlen(GB_SUITE_PREFIX), *mark = strstr(start, "/./");
        g_autofree char *root = g_strndup(start, mark ? mark - start : 0);
        return load_suite(root, gb_suite_in(name));
    }
    /* A full path, since dlopen would search the system's folders for a bare name. */
    char *path = keep(realpath(name, NULL));
    if (!path)
        return gb_fail(GB_BAD_INPUT, "%s", strerror(errno));
    /* A gate hands its own options on to sides whose commands may have them already. */
    if (has_added(path))
        return GB_OK;
    /* A library built with -ffast-math turns subnormals off for the whole thread as it loads. */
    fenv_t environment;
    fegetenv(&environment);
    int before = loaded_files();
    void *library = dlopen(path, RTLD_NOW | RTLD_LOCAL);
    fesetenv(&environment);
    if (!library)
        return gb_fail(GB_BAD_INPUT, "%s", dlerror());
    brought += loaded_files() - before;
    libraries = g_slist_prepend(libraries, library);
    const gb_plugin *plugin = dlsym(library, "gpubench_plugin");
    if (!plugin)
        return gb_fail(GB_BAD_INPUT, "it does not define gpubench_plugin");
    if (plugin->interface_version < GB_OLDEST_INTERFACE_VERSION ||
        plugin->interface_version > GB_INTERFACE_VERSION)
        return gb_fail(
            GB_BAD_INPUT, "it was built for interface version %d, and this gpubench takes %d to %d",
            plugin->interface_version, GB_OLDEST_INTERFACE_VERSION, GB_INTERFACE_VERSION);
    for (const gb_algorithm *const *each = plugin->algorithms; each && *each; each++)
        if (add_algorithm(path, *each))
            return gb_failure();
    for (const gb_extension *each = plugin->extensions; each && each->algorithm; each++)
        if (extend_algorithm(path, each, find_algorithm(each->algorithm)))
            return gb_failure();
    return GB_OK;
}

gb_status gb_load_plugins(const char *const *paths, const gb_algorithm *const **algorithms) {
    g_array_set_size(known, 0);
    g_array_set_size(additions, 0);
    for (const gb_algorithm *const *each = *algorithms; *each; each++)
        gb_append(known, each);
    for (; paths && *paths; paths++)
        if (load(*paths))
            return gb_fail(GB_BAD_INPUT, "plug-in %s: %s", *paths, gb_error_message());
    size_t size = sizeof(const gb_algorithm *);
    *algorithms = keep(memcpy(gb_new(known->len + 1, size), known->data, known->len * size));
    return GB_OK;
}

bool gb_unload_plugins(void) {
    int others = loaded_files() - brought;
    for (; libraries; libraries = g_slist_delete_link(libraries, libraries))
        dlclose(libraries->data);
    g_array_set_size(known, 0);
    g_array_set_size(additions, 0);
    brought = 0;
    gb_forget_descriptions();
    return loaded_files() <= others;
}

const char *gb_plugin_of(const char *algorithm, const char *variant) {
    const addition *added = find_addition(algorithm, variant);
    return added ? added->path : "";
}

/* A plug-in's reference may lie in a library that it links, and those are loaded after it. One that
 * large is no reference, but a vendor's. */
gb_digest gb_plugin_digest(const char *algorithm) {
    const size_t largest = 64 << 20;
    const char *plugin = gb_plugin_of(algorithm, NULL);
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    gb_digest digest = {""};
    /* A suite's answers are derived arrays, which are digested anyway. */
    if (*plugin && !gb_is_suite(plugin))
        dl_iterate_phdr(add_file, names);
    bool is_past_first = false;
    for (size_t i = 0; i < names->len; i++) {
        const char *name = names->pdata[i];
        is_past_first |= has_added(name);
        gb_digest code = is_past_first
                             ? gb_digest_file(name, strcmp(name, plugin) ? largest : SIZE_MAX)
                             : (gb_digest){""};
        if (*code.hex)
            digest = gb_digest_extend(digest, code.hex);
    }
    return digest;
}

bool gb_has_plugins(void) {
    return additions->len > 0;
}
