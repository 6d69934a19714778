#include <inttypes.h>
#include <sys/stat.h>

#include "base/status.h"
#include "results/store.h"
#include "run/cluster.h"

typedef struct {
    int64_t id, added;
} touched_run;

typedef struct {
    const gb_merge_request *request;
    gb_store *store;
    GArray *touched; /* touched_run */
    size_t unmerged, cut_short, absent;
    bool has_failed; /* through no fault of a file, as on a full disk */
    int worst_exit;
} merger;

static void touch(merger *self, int64_t id, bool is_added) {
    touched_run *run = NULL;
    GB_EACH_IN (touched_run, each, self->touched)
        run = each->id == id ? each : run;
    run = run ? run : gb_append(self->touched, &(touched_run){id, 0});
    run->added += is_added;
}

static gb_status merge_run(merger *self, gb_store *source, const gb_run_record *run) {
    gb_stored_run merged = {self->store, GB_NONE};
    gb_merge_effect effect;
    if (gb_store_merge_run((gb_stored_run){source, run->id}, &merged, &effect))
        return gb_failure();
    if (merged.id != GB_NONE)
        touch(self, merged.id, effect == GB_MERGE_ADDED);
    if (effect != GB_MERGE_UNFINISHED)
        return GB_OK;
    self->cut_short++;
    fprintf(stderr, "gpubench: %s: an attempt at shard %d was cut short, and is left there\n",
            gb_store_path(source), run->shard);
    return GB_OK;
}

static bool are_shards_alike(const gb_run_record *a, const gb_run_record *b) {
    return g_str_equal(a->selection, b->selection) && a->shards == b->shards &&
           g_str_equal(a->label, b->label) && g_str_equal(a->batch, b->batch);
}

/* The finished shards that were run straight into the target: all, or those of a run like this. */
static gb_status join_own_shards(merger *self, const gb_run_record *like) {
    g_autoptr(GArray) runs = NULL;
    if (gb_load_runs(self->store, &runs))
        return gb_failure();
    GB_EACH_IN (const gb_run_record, own, runs)
        if (own->shard && *own->ended && (!like || are_shards_alike(own, like)) &&
            merge_run(self, self->store, own))
            return gb_failure();
    return GB_OK;
}

static gb_status merge_runs(merger *self, gb_store *source, const GArray *runs) {
    GB_EACH_IN (const gb_run_record, run, runs)
        if ((run->shards && join_own_shards(self, run)) || merge_run(self, source, run))
            return gb_failure();
    return gb_store_merge_tunings(source, self->store);
}

static gb_status open_target(merger *self) {
    return self->store ? GB_OK
                       : gb_store_open(self->request->database, GB_STORE_WRITE, &self->store);
}

static bool is_same_file(const char *a, const char *b) {
    struct stat first, second;
    return !stat(a, &first) && !stat(b, &second) && first.st_dev == second.st_dev &&
           first.st_ino == second.st_ino;
}

static bool keep_last_of_batch(GArray *runs, const char *batch) {
    gb_run_record *all = (gb_run_record *)runs->data;
    for (size_t i = runs->len; i-- > 0;) {
        if (g_str_equal(all[i].batch, batch)) {
            all[0] = all[i];
            g_array_set_size(runs, 1);
            return true;
        }
    }
    return false;
}

/* A pattern such as *.db may take in the target too. */
static gb_status merge_file(merger *self, const char *path) {
    if (is_same_file(path, self->request->database))
        return open_target(self) ? gb_failure() : join_own_shards(self, NULL);
    g_autoptr(gb_store) source = NULL;
    g_autoptr(GArray) runs = NULL;
    gb_status status = gb_store_open(path, GB_STORE_READ, &source);
    status = status ? status : gb_load_runs(source, &runs);
    if (self->request->batch && (status || !keep_last_of_batch(runs, self->request->batch))) {
        fprintf(stderr, "gpubench: the task that writes %s stored no run; see the log beside it\n",
                path);
        self->absent++;
        status = GB_OK;
    } else if (!status && open_target(self)) {
        status = gb_failure();
    } else if (status || merge_runs(self, source, runs)) {
        fprintf(stderr, "gpubench: cannot merge %s: %s\n", path, gb_error_message());
        self->unmerged++;
        self->has_failed |= gb_failure() != GB_BAD_INPUT;
        status = GB_OK;
    }
    return status;
}

/* "2,5" */
static const char *list_missing(const GArray *shards, int count) {
    GString *text = g_string_new("");
    const gb_shard_record *next = (const gb_shard_record *)shards->data, *end = next + shards->len;
    for (int shard = 1; shard <= count; shard++)
        if (next != end && next->shard == shard)
            next++;
        else
            g_string_append_printf(text, "%s%d", text->len ? "," : "", shard);
    return gb_intern_owned(g_string_free(text, false));
}

static gb_status add_run(merger *self, touched_run touched, gb_table *table, bool *lacks_shards) {
    gb_stored_run stored = {self->store, touched.id};
    gb_run_record run;
    g_autoptr(GArray) shards = NULL;
    if (gb_load_run(stored, &run) || gb_load_shards(stored, &shards))
        return gb_failure();
    const char *missing = list_missing(shards, run.shard ? 0 : run.shards);
    GB_ADD_ROW(table, {"run", "run", .cell = gb_integer_cell(run.id)},
               {"label", "label", gb_text_cell(run.label), .hides_if_empty = true},
               {"state", "state", .cell = gb_text_cell(run.state)},
               {"added", "parts added", .cell = gb_integer_cell(touched.added)},
               {"shards", "shards", run.shards ? gb_integer_cell(run.shards) : gb_null_cell(),
                .hides_if_empty = true},
               {"missing_shards", "missing", gb_text_cell(missing), .hides_if_empty = true});
    if (*missing)
        fprintf(stderr,
                "gpubench: run %" PRId64
                " lacks the shards %s of %d; submit them again with --only %s\n",
                run.id, missing, run.shards, missing);
    GB_EACH_IN (const gb_shard_record, present, shards)
        if (present->exit_status == GB_EXIT_FAILED)
            fprintf(stderr,
                    "gpubench: shard %d of run %" PRId64
                    " could not do all its work; another attempt would replace it\n",
                    present->shard, run.id);
    *lacks_shards |= *missing;
    int exit_status = *run.ended ? run.exit_status : GB_EXIT_FAILED;
    if (exit_status && self->worst_exit != GB_EXIT_WRONG)
        self->worst_exit = exit_status;
    return GB_OK;
}

gb_status gb_merge(const gb_merge_request *request, FILE *out, int *worst_exit) {
    g_autoptr(GArray) touched = GB_ARRAY_OF(touched_run);
    merger self = {.request = request, .touched = touched};
    gb_status status = GB_OK;
    for (const char *const *paths = request->paths; *paths && !status; paths++)
        status = merge_file(&self, *paths);
    g_auto(gb_table) table = {.name = "runs"};
    bool lacks_shards = self.cut_short && !self.touched->len;
    for (size_t i = 0; i < self.touched->len && !status; i++)
        status = add_run(&self, g_array_index(touched, touched_run, i), &table, &lacks_shards);
    if (!status)
        gb_table_print(&table, request->format, out);
    *worst_exit = self.worst_exit;
    gb_store_close(self.store);
    if (!status && self.unmerged)
        return gb_fail(self.has_failed ? GB_FAILED : GB_BAD_INPUT,
                       "%zu of the files could not be merged", self.unmerged);
    return status || !(lacks_shards || self.absent) ? status
                                                    : gb_fail(GB_FAILED, "results are missing");
}
