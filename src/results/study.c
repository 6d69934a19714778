#include "results/study.h"

#include <inttypes.h>

#include "format/format.h"

enum { LONGEST_RUN_NAME = 24 };

const gb_entry *gb_entry_on(const gb_study_variant *variant, size_t device_index) {
    GB_EACH (entry, variant->entries, variant->count)
        if (entry->device_index == device_index)
            return entry;
    return NULL;
}

bool gb_are_rivals(const gb_entry *a, const gb_entry *b) {
    const gb_device_info *one = a->record->device, *other = b->record->device;
    return a != b && (a->variant_index != b->variant_index || one->is_cpu || !*one->name ||
                      !g_str_equal(one->name, other->name));
}

bool gb_is_winner(const gb_entry *entry) {
    bool beats_any = false;
    GB_EACH (other, entry->problem->entries, entry->problem->count) {
        bool beats = gb_is_clearly_less(entry->time, other->time);
        if (other->time.median > 0 && !beats &&
            (gb_are_rivals(entry, other) || gb_is_clearly_less(other->time, entry->time)))
            return false;
        beats_any |= beats;
    }
    return beats_any;
}

char *gb_case_title(const char *name) {
    g_auto(GStrv) parts = g_strsplit(name, "/", 0);
    GString *title = g_string_new(NULL);
    for (size_t i = 0; parts[i]; i++)
        g_string_append_printf(title, "%s%s", i == 0 ? "" : i == 1 ? ": " : ", ", parts[i]);
    return g_string_free(title, false);
}

static gb_study_case new_case(gb_entry *first) {
    const gb_case_record *problem = &first->record->problem;
    const char *title = gb_intern_owned(gb_case_title(problem->name));
    size_t length = strlen(problem->algorithm);
    bool has_prefix =
        g_str_has_prefix(problem->name, problem->algorithm) && problem->name[length] == '/';
    return (gb_study_case){.name = problem->name,
                           .title = title,
                           .heading = has_prefix ? title + length + strlen(": ") : title,
                           .entries = first};
}

const char *gb_device_model(const gb_entry *entry) {
    const char *rest = entry->record->device_label + strlen(entry->record->device->id);
    return rest + (*rest == ' ');
}

static bool setting_varies(const gb_entry *entry, const char *key, const json_t *value) {
    GB_EACH (other, entry->problem->entries, entry->problem->count) {
        if (strcmp(other->record->variant, entry->record->variant) != 0 ||
            strcmp(other->settings, entry->settings) == 0)
            continue;
        json_auto_t *settings = json_loads(other->settings, 0, NULL);
        if (!json_equal(json_object_get(settings, key), value))
            return true;
    }
    return false;
}

/* The variant with " KEY=VALUE" for each that varies in the case, or for a name "/KEY=VALUE" for
 * all stored. */
static const char *with_settings(const gb_entry *entry, bool is_name, const char *left_out) {
    const char *text = entry->record->variant, *key;
    json_auto_t *settings =
        json_loads(is_name ? entry->record->settings : entry->settings, 0, NULL);
    json_t *value;
    json_object_foreach(settings, key, value) {
        g_autofree char *shown = gb_json_text(value);
        if (is_name ||
            (setting_varies(entry, key, value) && !(left_out && gb_list_allows(left_out, key))))
            text = gb_intern("%s%c%s=%s", text, is_name ? '/' : ' ', key, shown);
    }
    return text;
}

static const char *marked(const gb_entry *entry, const char *label) {
    return gb_join(label, " ", gb_entry_is_unchecked(entry) ? "(unchecked)" : "");
}

static const char *with_run(const gb_entry *entry, const char *label) {
    g_autofree char *name = gb_valid_utf8(entry->run->name);
    gb_shorten_text(name, LONGEST_RUN_NAME);
    GB_EACH (other, entry->problem->entries, entry->problem->count)
        if (other->run != entry->run)
            return gb_intern("%s (%s)", label, name);
    return label;
}

const char *gb_variant_label_without(const gb_entry *entry, const char *settings) {
    return with_run(entry, marked(entry, with_settings(entry, false, settings)));
}

static void label_entry(gb_entry *entry) {
    const gb_measurement_record *record = entry->record;
    const char *id = record->device->id, *place = g_str_equal(record->variant, id) ? "" : id;
    entry->runless_variant_label = marked(entry, with_settings(entry, false, NULL));
    entry->variant_label = with_run(entry, entry->runless_variant_label);
    entry->runless_label = gb_join(entry->runless_variant_label, " on ", place);
    entry->label = gb_join(entry->variant_label, " on ", place);
    const char *name =
        gb_intern("%s/%s/%s", record->problem.name, with_settings(entry, true, NULL), id);
    entry->full_name = gb_intern_owned(gb_escape_terminal(marked(entry, name)));
}

/* Algorithms, cases and variants keep the order in which they first ran. Devices have one order
 * whatever ran. */

typedef struct {
    size_t ranks[3]; /* the first counts most */
    gb_entry entry;
} ranked_entry;

/* By the id, since an imported "cuda:0" stands where ours does. */
static int device_rank(const char *id) {
    static const char *const prefixes[] = {"reference", "cpu", "opencl", "cuda", NULL};
    int rank = 0;
    while (prefixes[rank] && !g_str_has_prefix(id, prefixes[rank]))
        rank++;
    return rank;
}

static int compare_devices(const gb_entry *left, const gb_entry *right) {
    const char *a = left->record->device->id, *b = right->record->device->id;
    int order = device_rank(a) - device_rank(b);
    return order ? order : strverscmp(a, b);
}

static int compare_ranked(const void *left, const void *right) {
    const ranked_entry *a = left, *b = right;
    for (size_t i = 0; i < G_N_ELEMENTS(a->ranks); i++)
        if (a->ranks[i] != b->ranks[i])
            return a->ranks[i] < b->ranks[i] ? -1 : 1;
    return compare_devices(&a->entry, &b->entry);
}

static int compare_first_entries(const void *a, const void *b) {
    return compare_devices(*(const gb_entry *const *)a, *(const gb_entry *const *)b);
}

/* Equal names on different inputs are different cases. A case too large to make has no digest. */
static size_t case_rank(GPtrArray *known, const gb_case_record *problem) {
    for (size_t i = known->len; i-- > 0;) {
        const gb_case_record *other = known->pdata[i];
        const char *digest = other->input_digest;
        if (strcmp(problem->name, other->name) != 0 ||
            (*digest && *problem->input_digest && strcmp(digest, problem->input_digest) != 0))
            continue;
        if (!*digest)
            known->pdata[i] = (void *)problem;
        return i;
    }
    g_ptr_array_add(known, (void *)problem);
    return known->len - 1;
}

static void find_cases(gb_study *study) {
    g_autofree ranked_entry *ranked = gb_new(study->entry_count, sizeof *ranked);
    g_autoptr(GPtrArray) algorithms = g_ptr_array_new();
    g_autoptr(GPtrArray) cases = g_ptr_array_new();
    for (size_t i = 0; i < study->entry_count; i++) {
        const gb_case_record *problem = &study->entries[i].record->problem;
        ranked[i] = (ranked_entry){
            {gb_text_index(algorithms, problem->algorithm), case_rank(cases, problem), i},
            study->entries[i]};
    }
    qsort(ranked, study->entry_count, sizeof *ranked, compare_ranked);
    study->algorithm_count = algorithms->len;
    study->algorithms = gb_keep(study->memory, g_new0(gb_study_algorithm, algorithms->len));
    study->cases = gb_keep(study->memory, g_new0(gb_study_case, study->entry_count));
    for (size_t i = 0; i < study->entry_count; i++) {
        gb_entry *entry = &study->entries[i];
        *entry = ranked[i].entry;
        gb_study_algorithm *algorithm = &study->algorithms[ranked[i].ranks[0]];
        if (algorithm->entry_count++ == 0) {
            algorithm->name = entry->record->problem.algorithm;
            algorithm->cases = &study->cases[study->case_count];
            algorithm->entries = entry;
        }
        if (algorithm->entry_count == 1 || ranked[i].ranks[1] != ranked[i - 1].ranks[1]) {
            algorithm->case_count++;
            study->cases[study->case_count++] = new_case(entry);
        }
        study->cases[study->case_count - 1].count++;
        entry->problem = &study->cases[study->case_count - 1];
    }
}

/* The runs of one variant stand together. */
static void label_and_order(const gb_study_algorithm *algorithm, GPtrArray *memory) {
    g_autoptr(GPtrArray) variants = g_ptr_array_new();
    g_autoptr(GPtrArray) labels = g_ptr_array_new();
    GB_EACH (problem, algorithm->cases, algorithm->case_count) {
        g_autofree ranked_entry *ranked = gb_new(problem->count, sizeof *ranked);
        json_auto_t *noted = json_object();
        GB_EACH (entry, problem->entries, problem->count)
            gb_note_settings(noted, entry->record);
        GB_EACH (entry, problem->entries, problem->count)
            entry->settings = gb_settings_with_defaults(noted, entry->record);
        for (size_t j = 0; j < problem->count; j++) {
            gb_entry *entry = &problem->entries[j];
            label_entry(entry);
            entry->variant_index = (int)gb_text_index(labels, entry->variant_label);
            ranked[j] = (ranked_entry){
                {gb_text_index(variants, entry->record->variant), (size_t)entry->variant_index},
                *entry};
        }
        qsort(ranked, problem->count, sizeof *ranked, compare_ranked);
        problem->variants = gb_keep(memory, g_new(gb_study_variant, problem->count));
        for (size_t j = 0; j < problem->count; j++) {
            problem->entries[j] = ranked[j].entry;
            if (j == 0 || ranked[j].entry.variant_index != ranked[j - 1].entry.variant_index)
                problem->variants[problem->variant_count++] =
                    (gb_study_variant){&problem->entries[j], 0};
            problem->variants[problem->variant_count - 1].count++;
        }
    }
}

static void find_devices(gb_study *study) {
    g_autoptr(GPtrArray) ids = g_ptr_array_new();
    study->devices = gb_keep(study->memory, g_new(const gb_entry *, study->entry_count));
    for (size_t i = 0; i < study->entry_count; i++)
        if (gb_text_index(ids, study->entries[i].record->device->id) == study->device_count)
            study->devices[study->device_count++] = &study->entries[i];
    qsort(study->devices, study->device_count, sizeof(gb_entry *), compare_first_entries);
    for (size_t i = 0; i < study->device_count; i++)
        ids->pdata[i] = (char *)study->devices[i]->record->device->id;
    for (size_t i = 0; i < study->entry_count; i++)
        study->entries[i].device_index = gb_text_index(ids, study->entries[i].record->device->id);
}

static gb_entry new_entry(const gb_study_run *run, const gb_measurement_record *record) {
    gb_entry entry = {.record = record, .run = run};
    if (record->result != GB_RESULT_OK)
        entry.remark = gb_result_name(record->result);
    else if (!(record->median > 0))
        entry.remark = "ok, not timed";
    else
        entry.time = gb_time_of(record);
    return entry;
}

static void find_entries(gb_study *study) {
    GArray *entries = GB_ARRAY_OF(gb_entry);
    GB_EACH (run, study->runs, study->run_count) {
        GB_EACH_IN (const gb_measurement_record, record, run->measurements) {
            gb_entry entry = new_entry(run, record);
            if (gb_selects(&study->selector, record))
                gb_append(entries, &entry);
        }
    }
    study->entry_count = entries->len;
    study->entries = gb_keep(study->memory, g_array_free(entries, false));
    if (study->entry_count == 0)
        return;
    find_cases(study);
    for (size_t i = 0; i < study->algorithm_count; i++)
        label_and_order(&study->algorithms[i], study->memory);
    find_devices(study);
}

/* "latest" would soon mean another run, and a bare number says little in a legend. */
static const char *run_name(const char *typed, gb_stored_run run) {
    const char *file = gb_intern("%s:", gb_store_path(run.store));
    bool names_file = g_str_has_prefix(typed, file);
    const char *rest = names_file ? typed + strlen(file) : typed;
    if (strcmp(rest, "latest") != 0 && rest[strspn(rest, "0123456789")])
        return gb_intern("%s", typed);
    return gb_intern("%s%" PRId64, names_file ? file : "run ", run.id);
}

gb_status gb_study_open(const char *database, const char *const *names, size_t count,
                        const gb_selector *selector, gb_study *study) {
    *study =
        (gb_study){.selector = *selector, .run_count = MAX(count, 1), .memory = gb_new_memory()};
    study->runs = gb_keep(study->memory, g_new0(gb_study_run, study->run_count));
    gb_stored_run *stored = gb_keep(study->memory, g_new(gb_stored_run, study->run_count));
    for (size_t i = 0; i < study->run_count; i++) {
        gb_study_run *run = &study->runs[i];
        const char *typed = count ? names[i] : "latest";
        if (gb_store_open_run(database, typed, &run->stored) ||
            gb_load_run(run->stored, &run->record) ||
            gb_load_by_case(run->stored, &run->measurements))
            return gb_failure();
        run->name = run_name(typed, run->stored);
        stored[i] = run->stored;
    }
    if (gb_check_selector_on_runs(selector, stored, study->run_count))
        return gb_failure();
    find_entries(study);
    return GB_OK;
}

gb_study gb_study_widen(const gb_study *study) {
    gb_study wider = {.selector = {.case_glob = study->selector.case_glob},
                      .runs = study->runs,
                      .run_count = study->run_count,
                      .memory = study->memory};
    find_entries(&wider);
    return wider;
}

void gb_study_close(gb_study *study) {
    GB_EACH (run, study->runs, study->run_count) {
        g_clear_pointer(&run->measurements, g_array_unref);
        gb_store_close(run->stored.store);
    }
    g_ptr_array_unref(study->memory);
}

gb_status gb_study_load_profiles(gb_study *study) {
    GB_EACH (entry, study->entries, study->entry_count) {
        entry->profile = gb_keep(study->memory, g_new0(gb_profile, 1));
        if (gb_entry_is_ok(entry) &&
            gb_load_profile(entry->run->stored.store, entry->record, study->memory, entry->profile))
            return gb_failure();
    }
    return GB_OK;
}

gb_status gb_study_use_kernel_times(gb_study *study) {
    if (gb_study_load_profiles(study))
        return gb_failure();
    GB_EACH (entry, study->entries, study->entry_count) {
        entry->time = entry->profile->kernel_time;
        if (!entry->remark && entry->time.low <= 0)
            entry->remark = "no kernel times";
    }
    return GB_OK;
}

static const struct {
    const char *option, *name;
} quantities[] = {[GB_SHOW_TIME] = {"time", "time"},
                  [GB_SHOW_GB_PER_S] = {"GB/s", "GB/s"},
                  [GB_SHOW_GFLOP_PER_S] = {"GFLOP/s", "GFLOP/s"},
                  [GB_SHOW_CEILING] = {"ceiling", "share of the ceiling"}};

const char *gb_quantity_name(gb_quantity quantity) {
    return quantities[quantity].name;
}

gb_time gb_entry_value(const gb_entry *entry, gb_quantity quantity) {
    const gb_figures *figures = &entry->record->figures;
    gb_time time = entry->time;
    if (quantity == GB_SHOW_TIME)
        return time;
    double rate = quantity == GB_SHOW_GB_PER_S      ? figures->gb_per_s
                  : quantity == GB_SHOW_GFLOP_PER_S ? figures->gflop_per_s
                                                    : 100 * figures->ceiling_share;
    double work = rate * entry->record->median;
    return (gb_time){work / time.median, work / time.high, work / time.low};
}

gb_short_text gb_value_text(double value, gb_quantity quantity) {
    if (quantity == GB_SHOW_TIME)
        return gb_time_text(value);
    return gb_format_short("%s%s", gb_rate_text(value).text,
                           quantity == GB_SHOW_CEILING ? "%" : "");
}

gb_status gb_study_use_quantity(gb_study *study, const char *name) {
    if (name && GB_CHOOSE("value", name, quantities, (int *)&study->quantity))
        return gb_failure();
    GB_EACH (entry, study->entries, study->entry_count)
        if (!entry->remark && !(gb_entry_value(entry, study->quantity).median > 0))
            entry->remark = gb_intern("no %s", quantities[study->quantity].option);
    return GB_OK;
}

gb_status gb_study_load_convergence(gb_study *study) {
    GB_EACH (entry, study->entries, study->entry_count) {
        if (gb_load_convergence(entry->run->stored.store, (gb_measurement_record *)entry->record))
            return gb_failure();
    }
    return GB_OK;
}
