#include "run/replay.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/files.h"
#include "kernel/algorithm.h"
#include "plan/plan.h"
#include "run/devices.h"
#include "run/progress.h"

/* ---- Files ---- */

/* The path within a folder by which two inputs of one name are told apart. */
static const char *place_of(const char *path) {
    return gb_intern("%.8s/%s", gb_digest_bytes(path, strlen(path)).hex, basename(path));
}

/* Where an input or a data file is now. NULL after a failure. */
static const char *locate(const GArray *all, const gb_measurement_record *row, const char *stored,
                          const char *moved) {
    bool is_only = stored == row->input_path;
    GB_EACH_RESULT (other, all)
        is_only &= !*other->input_path || g_str_equal(other->input_path, stored);
    bool is_folder = moved && g_file_test(moved, G_FILE_TEST_IS_DIR);
    if (moved && !is_folder && (is_only || g_str_equal(basename(moved), basename(stored))))
        return moved;
    const char *places[] = {is_folder ? gb_join(moved, "/", place_of(stored)) : "",
                            is_folder ? gb_join(moved, "/", basename(stored)) : "",
                            *stored == '/' ? "" : gb_join(row->run->working_directory, "/", stored),
                            stored};
    GB_EACH (place, places, G_N_ELEMENTS(places))
        if (access(*place, R_OK) == 0)
            return *place;
    gb_fail(
        GB_BAD_INPUT,
        "the input %s is no longer there; --input names the file, or the folder that has it now",
        stored);
    return NULL;
}

static gb_status check_moved(const char *moved) {
    return moved && access(moved, F_OK)
               ? gb_fail(GB_BAD_INPUT, "cannot read %s: %s", moved, strerror(errno))
               : GB_OK;
}

/* The path is NULL after a failure to find it. A link that is there is kept. */
static gb_status link_file(const char *path, const char *link) {
    if (!path || gb_make_parent_folders(link))
        return gb_failure();
    g_autofree char *target = realpath(path, NULL);
    if (!target || (symlink(target, link) && errno != EEXIST))
        return gb_fail(GB_FAILED, "cannot link to %s: %s", path, strerror(errno));
    return GB_OK;
}

gb_status gb_restore_kernels(gb_stored_run run, const char *folder, size_t *count) {
    g_autoptr(GArray) files = NULL;
    if (gb_load_kernel_files(run, &files))
        return gb_failure();
    GB_EACH_IN (const gb_kernel_file, file, files) {
        bool is_suites = *file->name == '/';
        g_autofree char *path =
            g_build_filename(folder, is_suites ? "suites" : "kernels", file->name, NULL);
        *count += !is_suites;
        /* The database may be a stranger's. */
        if (strstr(path + strlen(folder), "/../"))
            return gb_fail(GB_BAD_INPUT, "the stored kernel file %s lies outside its folder",
                           file->name);
        if (gb_write_file(path, file->source, strlen(file->source)))
            return gb_failure();
    }
    return GB_OK;
}

/* From such a folder. The algorithm is NULL unless a suite described or extended it. Adds the paths
 * of its data files. */
static gb_status restore_suite(const gb_measurement_record *row, const char *folder,
                               const gb_algorithm **algorithm, GPtrArray *data) {
    const char *suite = gb_suite_of(row);
    g_autofree char *real = realpath(folder, NULL);
    if (suite && gb_load_stored_kernel(gb_intern("%s/suites", real), suite, row->problem.algorithm,
                                       algorithm))
        return gb_failure();
    if (*algorithm && gb_described(*algorithm))
        gb_list_data_files(gb_described(*algorithm), data);
    return GB_OK;
}

gb_status gb_link_inputs(const GArray *all, const gb_measurement_record *row, const char *moved,
                         const char *folder) {
    g_autoptr(GPtrArray) paths = g_ptr_array_new();
    if (*row->input_path)
        g_ptr_array_add(paths, (char *)row->input_path);
    if (check_moved(moved) || restore_suite(row, folder, &(const gb_algorithm *){NULL}, paths))
        return gb_failure();
    GB_EACH (path, (const char **)paths->pdata, paths->len)
        if (link_file(locate(all, row, *path, moved),
                      gb_intern("%s/inputs/%s", folder, place_of(*path))))
            return gb_failure();
    return GB_OK;
}

/* ---- Planning ---- */

static gb_status fail_unknown(const gb_measurement_record *row, const char *what,
                              const char *name) {
    return gb_fail(GB_UNSUPPORTED,
                   "this gpubench has no %s %s%s%s; --case and --variant choose what to replay",
                   what, name, *row->plugins ? "; it needs --plugin for " : "", row->plugins);
}

const gb_algorithm *gb_algorithm_of(const gb_measurement_record *row,
                                    const gb_algorithm *const *algorithms) {
    const char *suite = gb_suite_of(row);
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
        check_moved(moved))
        return gb_failure();
    if (*row->input_path && !(planned.input = locate(all, row, row->input_path, moved)))
        return gb_failure();
    gb_copy_text(planned.input_digest.hex, sizeof planned.input_digest.hex,
                 row->problem.input_digest);
    planned.name = row->problem.name;
    planned.variants = GB_ARRAY_OF(gb_planned_variant);
    planned.is_check_only = row->is_untimed;
    gb_append(cases, &planned);
    return GB_OK;
}

typedef struct {
    const gb_run_request *request;
    const GArray *rows;
    const char *folder;    /* of the stored files */
    GArray *cases;         /* gb_planned_case */
    GPtrArray *case_ids;   /* the stored one of each, as text */
    GHashTable *suites;    /* the algorithms that they gave */
    GHashTable *stand_ins; /* from a stored device's id to that of one here */
    const char *devices;   /* those, as a comma list */
} planner;

static const char *choose_stand_in(const gb_device_info *stored, int threads) {
    g_autoptr(GArray) found = GB_ARRAY_OF(gb_chosen_device);
    const char *best = "cpu";
    int best_score = 0;
    gb_choose_devices(stored->backend, threads, found);
    GB_EACH_IN (const gb_chosen_device, device, found) {
        const gb_device_info *info = &device->info;
        int score = 1 + g_str_equal(stored->id, info->id) +
                    2 * g_str_equal(stored->uuid, info->uuid) +
                    4 * g_str_equal(stored->name, info->name);
        if (g_str_equal(stored->platform, info->platform) && score > best_score) {
            best = gb_intern("%s", info->id);
            best_score = score;
        }
    }
    if (!best_score)
        gb_progress_notice("there is nothing like %s (%s) here, so the cpu stands in", stored->id,
                           stored->name);
    return best;
}

static const char *stand_in_for(planner *self, const gb_device_info *stored) {
    const char *id = g_hash_table_lookup(self->stand_ins, stored->id);
    id = id ? id : choose_stand_in(stored, self->request->limits.threads);
    g_hash_table_insert(self->stand_ins, (char *)stored->id, (char *)id);
    if (!gb_list_allows(self->devices, id))
        self->devices = gb_join(self->devices, ",", id);
    return id;
}

/* Workers read the description for themselves, and look for its data under the root first. */
static gb_status read_suite(planner *self, const gb_measurement_record *row,
                            const gb_algorithm **algorithm) {
    const char *key = gb_join(row->plugins, " ", row->problem.algorithm);
    g_autoptr(GPtrArray) data = g_ptr_array_new();
    *algorithm = g_hash_table_lookup(self->suites, key);
    if (!*algorithm && restore_suite(row, self->folder, algorithm, data))
        return gb_failure();
    GB_EACH (path, (const char **)data->pdata, data->len)
        if (link_file(locate(self->rows, row, *path, self->request->choice.input),
                      gb_intern("%s/suites%s", self->folder, *path)))
            return gb_failure();
    g_hash_table_insert(self->suites, (char *)key, (void *)*algorithm);
    return GB_OK;
}

/* NULL after a failure. A suite may have described the algorithm, or added the row's variant to a
 * built-in one. */
static gb_planned_case *find_case(planner *self, const gb_measurement_record *row,
                                  const gb_variant **variants) {
    const char *moved = self->request->choice.input, *id = gb_intern("%" PRId64, row->case_id);
    const gb_algorithm *of_suite[2] = {0};
    if (read_suite(self, row, of_suite))
        return NULL;
    if (!g_ptr_array_find(self->case_ids, id, NULL) &&
        gb_plan_stored_case(*of_suite ? of_suite : self->request->algorithms, self->rows, row,
                            moved, self->cases))
        return NULL;
    gb_planned_case *planned =
        (gb_planned_case *)self->cases->data + gb_text_index(self->case_ids, id);
    *variants = (*of_suite ? *of_suite : planned->algorithm)->variants;
    return planned;
}

static gb_status plan_row(planner *self, const gb_measurement_record *row) {
    gb_planned_variant wanted = {.gate_threshold = row->gate_threshold};
    gb_planned_case *planned = find_case(self, row, &wanted.variant);
    if (!planned)
        return gb_failure();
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
    gb_plan_add_variant(planned, &wanted);
    return GB_OK;
}

/* What this build cannot do is an obstacle to that result alone, as long as another is left. */
static gb_status plan_rows(planner *self, GPtrArray *obstacles) {
    gb_status status = GB_OK;
    size_t planned = 0;
    GB_EACH_RESULT (row, self->rows) {
        status = plan_row(self, row);
        if (status == GB_BAD_INPUT)
            return status;
        planned += !status;
        g_ptr_array_add(obstacles, status ? g_strdup(gb_error_message()) : NULL);
    }
    return planned ? GB_OK : status;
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

gb_status gb_replay_run(gb_stored_run stored, const gb_run_request *request,
                        gb_replayed_run *replay) {
    *replay = (gb_replayed_run){.obstacles = gb_new_memory()};
    g_autoptr(gb_folder) folder = NULL;
    size_t kernels = 0;
    if (choose_rows(stored, &request->choice, &replay->stored) || gb_temporary_folder(&folder) ||
        gb_restore_kernels(stored, folder, &kernels))
        return gb_failure();
    gb_run_request complete = *request;
    complete.has_stored_kernels = !request->kernel_folder;
    if (kernels && complete.has_stored_kernels) {
        gb_progress_notice("using the kernel files that run %" PRId64 " stored: %zu", stored.id,
                           kernels);
        complete.kernel_folder = gb_intern("%s/kernels", folder);
    }
    g_autoptr(GArray) cases = gb_new_cases();
    g_autoptr(GPtrArray) case_ids = g_ptr_array_new();
    g_autoptr(GHashTable) stand_ins = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GHashTable) suites = g_hash_table_new(g_str_hash, g_str_equal);
    planner self = {request, replay->stored, folder, cases, case_ids, suites, stand_ins, ""};
    if (plan_rows(&self, replay->obstacles))
        return gb_failure();
    complete.cases = cases;
    complete.devices = request->devices ? request->devices : self.devices;
    complete.shapes = replay->stored;
    return gb_execute(&complete, &replay->run);
}

void gb_replayed_run_free(gb_replayed_run *replay) {
    gb_close_run(&replay->run.stored);
    g_clear_pointer(&replay->obstacles, g_ptr_array_unref);
    g_clear_pointer(&replay->stored, g_array_unref);
}
