#include "run/replay.h"

#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/files.h"
#include "base/text.h"
#include "kernel/algorithm.h"
#include "plan/plugins.h"
#include "plan/settings.h"
#include "run/devices.h"
#include "run/progress.h"

char *gb_input_place(const char *path) {
    return g_strdup_printf("%.8s/%s", gb_digest_bytes(path, strlen(path)).hex, basename(path));
}

static bool is_only_input(const GArray *all, const char *path) {
    for (size_t i = 0; i < all->len; i++) {
        const char *other = gb_measurement_at(all, i)->input_path;
        if (*other && !g_str_equal(other, path))
            return false;
    }
    return true;
}

/* Takes the candidate, and keeps the first that can be read. */
static void consider(char *candidate, char **path) {
    if (!*path && access(candidate, R_OK) == 0)
        *path = candidate;
    else
        free(candidate);
}

gb_status gb_fail_gone(const char *input) {
    return gb_fail(
        GB_BAD_INPUT,
        "the input %s is no longer there; --input names the file, or the folder that has it now",
        input);
}

gb_status gb_locate_input(const GArray *all, const gb_measurement_record *row, const char *moved,
                          char **path) {
    const char *stored = row->input_path;
    struct stat file;
    *path = NULL;
    if (moved && stat(moved, &file))
        return gb_fail(GB_BAD_INPUT, "cannot read %s: %s", moved, strerror(errno));
    if (!*stored)
        return GB_OK;
    if (moved && S_ISDIR(file.st_mode)) {
        g_autofree char *place = gb_input_place(stored);
        consider(g_strdup_printf("%s/%s", moved, place), path);
        consider(g_strdup_printf("%s/%s", moved, basename(stored)), path);
    } else if (moved &&
               (is_only_input(all, stored) || g_str_equal(basename(moved), basename(stored)))) {
        *path = g_strdup(moved);
    }
    if (*stored != '/')
        consider(g_strdup_printf("%s/%s", row->run->working_directory, stored), path);
    consider(g_strdup(stored), path);
    return *path ? GB_OK : gb_fail_gone(stored);
}

gb_status gb_restore_kernels(gb_stored_run run, const char *folder, size_t *count) {
    g_autoptr(GArray) list = NULL;
    gb_status status = gb_load_kernel_files(run, &list);
    const gb_kernel_file *files = (const gb_kernel_file *)list->data;
    *count = 0;
    for (size_t i = 0; i < list->len && !status; i++) {
        bool is_suites = *files[i].name == '/';
        g_autofree char *path =
            g_build_filename(folder, is_suites ? "suites" : "kernels", files[i].name, NULL);
        *count += !is_suites;
        /* The database may be a stranger's. */
        status = strstr(path + strlen(folder), "/../")
                     ? gb_fail(GB_BAD_INPUT, "the stored kernel file %s lies outside its folder",
                               files[i].name)
                     : gb_write_file(path, files[i].source, strlen(files[i].source));
    }
    return status;
}

gb_status gb_restore_description(const gb_measurement_record *row, const char *folder,
                                 const gb_algorithm **algorithm) {
    g_autofree char *suite = gb_suite_of(row), *real = realpath(folder, NULL);
    g_autofree char *root = g_strconcat(real, "/suites", NULL);
    *algorithm = NULL;
    return suite ? gb_load_stored_kernel(root, suite, row->problem.algorithm, algorithm) : GB_OK;
}

char *gb_locate_data(const char *stored, const char *moved) {
    char *path = NULL;
    g_autofree char *place = gb_input_place(stored);
    if (moved) {
        consider(g_build_filename(moved, place, NULL), &path);
        consider(g_build_filename(moved, basename(stored), NULL), &path);
    }
    if (moved && g_str_equal(basename(moved), basename(stored)))
        consider(g_strdup(moved), &path);
    consider(g_strdup(stored), &path);
    return path;
}

gb_status gb_link_file(const char *path, const char *link) {
    g_autofree char *target = realpath(path, NULL);
    if (gb_make_parent_folders(link))
        return gb_failure();
    if (!target || (symlink(target, link) && errno != EEXIST))
        return gb_fail(GB_FAILED, "cannot link to %s: %s", path, strerror(errno));
    return GB_OK;
}

/* Workers read the description for themselves, and look for its data under the root first. */
static gb_status link_data(const gb_description *description, const char *moved) {
    g_autoptr(GPtrArray) paths = g_ptr_array_new();
    gb_list_data_files(description, paths);
    GB_EACH (stored, (const char **)paths->pdata, paths->len) {
        g_autofree char *path = gb_locate_data(*stored, moved);
        g_autofree char *link = g_strconcat(description->root, *stored, NULL);
        if (!path)
            return gb_fail_gone(*stored);
        if (gb_link_file(path, link))
            return gb_failure();
    }
    return GB_OK;
}

static gb_status fail_unknown(const gb_measurement_record *row, const char *what,
                              const char *name) {
    return gb_fail(GB_UNSUPPORTED,
                   "this gpubench has no %s %s%s%s; --case and --variant choose what to replay",
                   what, name, *row->plugins ? "; it needs --plugin for " : "", row->plugins);
}

const gb_algorithm *gb_algorithm_of(const gb_measurement_record *row,
                                    const gb_algorithm *const *algorithms) {
    g_autofree char *suite = gb_suite_of(row);
    while (*algorithms && (!g_str_equal(row->problem.algorithm, (*algorithms)->name) ||
                           (!suite && gb_described(*algorithms))))
        algorithms++;
    return *algorithms;
}

gb_status gb_plan_stored_case(const gb_algorithm *const *algorithms, const GArray *all,
                              const gb_measurement_record *row, const char *moved, GArray *cases) {
    gb_planned_case planned = {.algorithm = gb_algorithm_of(row, algorithms),
                               .skips_reference = true};
    if (!planned.algorithm)
        return fail_unknown(row, "algorithm", row->problem.algorithm);
    if (gb_read_stored_values(planned.algorithm->params, row->problem.parameters, *row->input_path,
                              &planned.params) ||
        gb_locate_input(all, row, moved, &planned.input))
        return gb_failure();
    gb_copy_text(planned.input_digest.hex, sizeof planned.input_digest.hex,
                 row->problem.input_digest);
    planned.name = g_strdup(row->problem.name);
    planned.variants = GB_ARRAY_OF(gb_planned_variant);
    planned.is_check_only = row->is_untimed;
    gb_append(cases, &planned);
    return GB_OK;
}

typedef struct {
    const gb_run_request *request;
    gb_replayed_run *replay;
    GArray *cases;         /* gb_planned_case */
    GArray *case_ids;      /* the stored one of each */
    GHashTable *stand_ins; /* from a stored device's id to that of one here */
    char devices[1024];
    char *folder; /* of the stored files */
} planner;

/* NULL after a failure. */
static gb_planned_case *find_case(planner *self, const gb_measurement_record *row) {
    size_t place = 0;
    while (place < self->case_ids->len &&
           g_array_index(self->case_ids, int64_t, place) != row->case_id)
        place++;
    if (place == self->case_ids->len) {
        const char *moved = self->request->choice.input;
        const gb_algorithm *described[2] = {0};
        if (gb_restore_description(row, self->folder, described) ||
            (*described && gb_described(*described) &&
             link_data(gb_described(*described), moved)) ||
            gb_plan_stored_case(*described ? described : self->request->algorithms,
                                self->replay->stored, row, moved, self->cases))
            return NULL;
        g_array_append_val(self->case_ids, row->case_id);
    }
    return (gb_planned_case *)self->cases->data + place;
}

/* The caller frees its id. */
static char *choose_stand_in(const gb_device_info *stored, int threads) {
    g_autoptr(GArray) found = GB_ARRAY_OF(gb_device_info);
    const gb_device_info *best = NULL;
    int best_score = 0;
    gb_status status = gb_discover(stored->backend, threads, found);
    for (size_t i = 0; i < found->len && !status; i++) {
        const gb_device_info *info = (gb_device_info *)found->data + i;
        int score = 1 + g_str_equal(stored->id, info->id) +
                    2 * g_str_equal(stored->uuid, info->uuid) +
                    4 * g_str_equal(stored->name, info->name);
        if (g_str_equal(stored->platform, info->platform) && score > best_score) {
            best = info;
            best_score = score;
        }
    }
    if (!best)
        gb_progress_notice("there is nothing like %s (%s) here, so the cpu stands in", stored->id,
                           stored->name);
    char *id = g_strdup(best ? best->id : "cpu");
    return id;
}

static const char *stand_in_for(planner *self, const gb_device_info *stored) {
    char *id = g_hash_table_lookup(self->stand_ins, stored->id);
    if (id)
        return id;
    id = choose_stand_in(stored, self->request->limits.threads);
    g_hash_table_insert(self->stand_ins, (char *)stored->id, id);
    if (!gb_list_allows(self->devices, id))
        gb_append_text(self->devices, sizeof self->devices, "%s%s", *self->devices ? "," : "", id);
    return id;
}

static gb_status plan_row(planner *self, const gb_measurement_record *row) {
    gb_planned_case *planned = find_case(self, row);
    if (!planned)
        return gb_failure();
    /* A suite may have added this row's variant to a built-in algorithm. */
    const gb_algorithm *extended = NULL;
    if (!gb_described(planned->algorithm) && gb_restore_description(row, self->folder, &extended))
        return gb_failure();
    gb_planned_variant wanted = {.variant = (extended ? extended : planned->algorithm)->variants};
    if (self->request->devices)
        planned->skips_reference = gb_described(planned->algorithm);
    else
        gb_copy_text(wanted.device, sizeof wanted.device, stand_in_for(self, row->device));
    if (g_str_equal(row->variant, GB_REFERENCE_VARIANT)) {
        planned->skips_reference = false;
        return GB_OK;
    }
    while (wanted.variant->name && !g_str_equal(row->variant, wanted.variant->name))
        wanted.variant++;
    if (!wanted.variant->name)
        return fail_unknown(row, "variant", row->variant);
    if (gb_read_stored_values(wanted.variant->settings, row->settings, false, &wanted.settings))
        return gb_failure();
    wanted.gate_threshold = row->gate_threshold;
    gb_plan_add_variant(planned, &wanted);
    return GB_OK;
}

/* What this build cannot do is an obstacle to that result alone, as long as another is left. */
static gb_status plan_rows(planner *self) {
    const GArray *rows = self->replay->stored;
    gb_status status = GB_OK;
    size_t planned = 0;
    for (size_t i = 0; i < rows->len; i++) {
        status = plan_row(self, gb_measurement_at(rows, i));
        if (status == GB_BAD_INPUT)
            return status;
        planned += !status;
        g_ptr_array_add(self->replay->obstacles, status ? g_strdup(gb_error_message()) : NULL);
    }
    return planned ? GB_OK : status;
}

gb_status gb_adopt_rules(gb_stored_run stored, gb_run_request *request) {
    gb_run_record run;
    if (gb_load_run(stored, &run))
        return gb_failure();
    request->rules = (gb_timing_rules){.check_only = run.check_only,
                                       .flushes_cache = run.flushes_cache,
                                       .recompiles = run.recompiles,
                                       .repetitions = MAX(run.repetitions, 0),
                                       .budget = fmax(run.measure_seconds, 0)};
    request->processes = MAX(run.processes, 1);
    if (run.threads != GB_NONE)
        request->limits.threads = CLAMP(run.threads, 1, request->limits.threads);
    request->choice.size = run.size;
    return GB_OK;
}

static gb_status choose_rows(gb_stored_run stored, const gb_choice *choice, GArray **chosen) {
    if (gb_load_stored(stored, chosen))
        return gb_failure();
    GArray *rows = *chosen;
    if (rows->len && gb_measurement_at(rows, 0)->origin == GB_ORIGIN_TOOL)
        return gb_fail(GB_BAD_INPUT,
                       "run %" PRId64 " was imported, so only its own program can run it again",
                       stored.id);
    gb_selector selector = {choice->case_glob, choice->variants, NULL};
    if (gb_check_selector_on_runs(&selector, &stored, 1))
        return gb_failure();
    gb_keep_selected(&selector, rows);
    if (rows->len == 0)
        return gb_fail(GB_BAD_INPUT, "run %" PRId64 " has no result to replay", stored.id);
    return GB_OK;
}

static gb_status use_stored_kernels(gb_stored_run stored, const char *folder,
                                    gb_run_request *request, char **kernels) {
    size_t count = 0;
    if (gb_restore_kernels(stored, folder, &count))
        return gb_failure();
    request->has_stored_kernels = !request->kernel_folder;
    if (count && request->has_stored_kernels) {
        gb_progress_notice("using the kernel files that run %" PRId64 " stored: %zu", stored.id,
                           count);
        request->kernel_folder = *kernels = g_build_filename(folder, "kernels", NULL);
    }
    return GB_OK;
}

gb_status gb_replay_run(gb_stored_run stored, const gb_run_request *request,
                        gb_replayed_run *replay) {
    *replay = (gb_replayed_run){.obstacles = g_ptr_array_new_with_free_func(g_free)};
    g_autoptr(GArray) case_ids = g_array_new(false, false, sizeof(int64_t));
    g_autoptr(GHashTable) stand_ins = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, g_free);
    planner self = {request, replay, gb_new_cases(), case_ids, stand_ins, "", NULL};
    gb_run_request complete = *request;
    complete.cases = self.cases;
    complete.devices = request->devices ? request->devices : self.devices;
    g_autofree char *kernels = NULL;
    gb_status status = choose_rows(stored, &request->choice, &replay->stored);
    complete.shapes = replay->stored;
    if (status || gb_temporary_folder(&self.folder) ||
        use_stored_kernels(stored, self.folder, &complete, &kernels) || plan_rows(&self) ||
        gb_execute(&complete, &replay->run))
        status = gb_failure();
    gb_remove_folder(self.folder);
    g_clear_pointer(&self.cases, g_array_unref);
    return status;
}

void gb_replayed_run_free(gb_replayed_run *replay) {
    gb_store_close(replay->run.store);
    g_ptr_array_unref(replay->obstacles);
    g_clear_pointer(&replay->stored, g_array_unref);
}
