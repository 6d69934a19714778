/* Whether each side ran the code that it stands for. */
#include <inttypes.h>

#include "base/files.h"
#include "device/loaded.h"
#include "gate/gate.h"
#include "io/lines.h"
#include "run/resume.h"

static const char *kernel_folder_of(const gb_run_record *run) {
    return *run->kernel_folder == '/' ? run->kernel_folder
                                      : gb_join(run->working_directory, "/", run->kernel_folder);
}

/* Its path if it is here with another text, or NULL. A suite's files were stored as clean text. */
static const char *changed_source(const gb_run_record *run, const gb_kernel_file *file) {
    bool is_suites = *file->name == '/';
    const char *path = is_suites ? file->name : gb_join(kernel_folder_of(run), "/", file->name);
    g_autofree char *now = NULL;
    if (is_suites)
        gb_read_text_file(path, INT_MAX, &now);
    else
        g_file_get_contents(path, &now, NULL, NULL);
    return now && !g_str_equal(now, file->source) ? path : NULL;
}

gb_status gb_check_not_stale(gb_stored_run latest, const gb_run_record *record) {
    g_autoptr(GArray) files = NULL, rows = NULL;
    if (gb_load_kernel_files(latest, &files) || gb_load_stored(latest, &rows))
        return gb_failure();
    const char *changed = gb_changed_code(rows);
    GB_EACH_IN (const gb_kernel_file, file, files)
        changed = changed ? changed : changed_source(record, file);
    return changed ? gb_fail(GB_BAD_INPUT,
                             "%s has changed since the latest run; run the suite again, or name "
                             "that run by its number, %" PRId64 ", to judge it as it was",
                             changed, latest.id)
                   : GB_OK;
}

/* Our own C kernels have no digest but the build's. */
static const char *code_of(const gb_measurement_record *row, size_t kind) {
    bool is_our_c = !*row->plugins && !*row->kernel_digest;
    const char *kinds[] = {gb_intern("%s", gb_digest_of_loaded(row->loaded).hex), row->libraries,
                           is_our_c ? row->run->build_commit : row->kernel_digest};
    return kinds[kind];
}

/* What the first pair differs in and the second does not, or NULL. */
static const char *lost_difference(const gb_pair *then, const gb_pair *now) {
    static const char *const kinds[] = {"plug-ins, libraries or modules", "Python stack",
                                        "kernels"};
    for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++)
        if (!g_str_equal(code_of(then->old, i), code_of(then->new, i)) &&
            g_str_equal(code_of(now->old, i), code_of(now->new, i)))
            return kinds[i];
    return NULL;
}

static bool has_both(const gb_pair *pair) {
    return gb_is_ok(pair->old) && gb_is_ok(pair->new);
}

static bool is_replay_of(const gb_pair *pair, const gb_measurement_record *row) {
    return has_both(pair) && g_str_equal(pair->new->problem.name, row->problem.name) &&
           g_str_equal(pair->new->variant, row->variant) &&
           g_str_equal(pair->new->settings, row->settings) &&
           g_str_equal(pair->new->device->backend, row->device->backend);
}

gb_status gb_check_change_replayed(const gb_stored_run stored[GB_SIDES],
                                   const gb_comparison *live) {
    gb_comparison_rules rules = {.selector = live->rules.selector, .are_interleaved = true};
    g_auto(gb_comparison) earlier = {0};
    if (gb_compare(stored[GB_BASELINE], stored[GB_CANDIDATE], &rules, &earlier))
        return gb_failure();
    GB_EACH_PAIR (then, &earlier) {
        GB_EACH_PAIR (now, live) {
            const char *lost =
                has_both(then) && is_replay_of(now, then->new) ? lost_difference(then, now) : NULL;
            if (lost)
                return gb_fail(GB_FAILED,
                               "the stored runs of %s, %s differ in their %s, and the replays do "
                               "not; each side's command must start what its run had",
                               then->new->problem.name, then->new->variant, lost);
        }
    }
    return GB_OK;
}

/* The rest of the path, if it lies in that folder. */
static const char *path_in(const char *folder, const char *path) {
    return g_str_has_prefix(path, gb_intern("%s/", folder)) ? path + strlen(folder) + 1 : NULL;
}

static gb_status check_own_file(const gb_comparison *live, const char *given) {
    const char *own = live->records[GB_BASELINE].working_directory;
    const char *other = live->records[GB_CANDIDATE].working_directory;
    const char *name = path_in(other, given);
    /* One tree may lie inside the other. */
    bool is_own = path_in(own, given) && strlen(own) >= strlen(other);
    if (!name || is_own || !g_file_test(gb_join(own, "/", name), G_FILE_TEST_EXISTS))
        return GB_OK;
    return gb_fail(GB_BAD_INPUT,
                   "both sides were given %s, though the baseline has its own in %s; name it as "
                   "%s, so that each side takes its own",
                   given, own, name);
}

gb_status gb_check_own_files(const gb_comparison *live) {
    if (check_own_file(live, live->records[GB_BASELINE].kernel_folder))
        return gb_failure();
    GB_EACH_RESULT (row, live->measurements[GB_BASELINE]) {
        const char *suite = gb_suite_of(row);
        g_auto(GStrv) plugins = gb_plugins_of(row);
        if (suite && check_own_file(live, suite))
            return gb_failure();
        for (char **plugin = plugins; *plugin; plugin++)
            if (check_own_file(live, *plugin))
                return gb_failure();
    }
    return GB_OK;
}
