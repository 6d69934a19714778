/* Two results' CUDA kernels, as they were compiled. */
#include <math.h>

#include "gate/comparison.h"

/* "registers 32 -> 40", or just the one value. Says whether there are two. */
static bool add_facts(GString *line, const json_t *old, const json_t *new) {
    static const struct {
        const char *key, *label, *unit;
        double scale;
    } facts[] = {
        {"registers", "registers", "", 1}, {"spill_bytes", "spills", " B", 1},
        {"local_bytes", "local", " B", 1}, {"shared_bytes", "shared", " B", 1},
        {"group_size", "threads", "", 1},  {"occupancy", "occupancy", "%", 100},
    };
    bool differs = false;
    GB_EACH (fact, facts, G_N_ELEMENTS(facts)) {
        double was = gb_member_number(old, fact->key), is = gb_member_number(new, fact->key);
        if (isnan(is))
            continue;
        g_string_append_printf(line, "%s %s ", fact == facts ? ";" : ",", fact->label);
        if (!isnan(was) && was != is)
            g_string_append_printf(line, "%.0f -> ", fact->scale * was);
        g_string_append_printf(line, "%.0f%s", fact->scale * is, fact->unit);
        differs |= !isnan(was) && was != is;
    }
    return differs;
}

/* A kernel that is new may be an old one renamed, so its spills are new too. */
static gb_outcome compare_kernel(gb_pair *pair, const json_t *old, const json_t *new,
                                 bool notes_all) {
    bool has_changed = !g_str_equal(gb_member_text(old, "digest"), gb_member_text(new, "digest"));
    bool spills =
        gb_member_number(new, "spill_bytes") > fmax(gb_member_number(old, "spill_bytes"), 0);
    bool is_emptier = gb_member_number(new, "occupancy") < gb_member_number(old, "occupancy");
    g_autoptr(GString) line = g_string_new(gb_member_text(new, "name"));
    g_string_append_printf(line, ": %s%s%s",
                           !old          ? "a new kernel"
                           : has_changed ? "other machine code"
                                         : "the same machine code",
                           spills ? ", a new spill" : "", is_emptier ? ", lost occupancy" : "");
    has_changed |= add_facts(line, old, new);
    if (has_changed || notes_all)
        GB_ANNOTATE(pair, "%s", line->str);
    return spills || is_emptier ? GB_WORSE : has_changed ? GB_CHANGED : GB_SAME;
}

/* Takes the first of that name out of the array. */
static json_t *take_named(json_t *kernels, const char *name) {
    for (size_t i = 0; i < json_array_size(kernels); i++) {
        json_t *kernel = json_array_get(kernels, i);
        if (!g_str_equal(gb_member_text(kernel, "name"), name))
            continue;
        json_incref(kernel);
        json_array_remove(kernels, i);
        return kernel;
    }
    return NULL;
}

static json_t *kernels_of(const gb_measurement_record *row) {
    return gb_is_ok(row) ? json_loads(row->machine_code, 0, NULL) : NULL;
}

gb_outcome gb_compare_machine_code(gb_pair *pair, bool notes_all) {
    json_auto_t *old = kernels_of(pair->old), *new = kernels_of(pair->new);
    gb_outcome worst = GB_SAME;
    for (size_t i = 0; i < json_array_size(new); i++) {
        const json_t *kernel = json_array_get(new, i);
        json_auto_t *earlier = take_named(old, gb_member_text(kernel, "name"));
        gb_outcome outcome = compare_kernel(pair, earlier, kernel, notes_all);
        worst = MAX(worst, outcome);
    }
    for (size_t i = 0; new &&i < json_array_size(old); i++) {
        GB_ANNOTATE(pair, "%s: no longer used", gb_member_text(json_array_get(old, i), "name"));
        worst = MAX(worst, GB_CHANGED);
    }
    return worst;
}
