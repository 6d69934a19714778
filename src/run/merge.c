#include "run/merge.h"

#include <inttypes.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "base/text.h"
#include "results/fetch.h"
#include "results/merge.h"

static const gb_column columns[] = {
    {.key = "run", .heading = "run"},
    {.key = "label", .heading = "label", .hides_if_empty = true},
    {.key = "state", .heading = "state"},
    {.key = "added", .heading = "parts added"},
    {.key = "shards", .heading = "shards", .hides_if_empty = true},
    {.key = "missing_shards", .heading = "missing", .hides_if_empty = true},
    {0},
};

typedef struct {
    int64_t id, added;
} touched_run;

typedef struct {
    const gb_merge_request *request;
    gb_store *store;
    gb_list touched; /* touched_run */
    size_t unmerged, cut_short, absent;
    bool has_failed; /* through no fault of a file, as on a full disk */
    int worst_exit;
} merger;

static void touch(merger *self, int64_t id, bool is_added) {
    touched_run *runs = self->touched.items;
    size_t i = 0;
    while (i < self->touched.count && runs[i].id != id)
        i++;
    touched_run *run =
        i < self->touched.count ? &runs[i] : gb_list_add(&self->touched, &(touched_run){id, 0});
    run->added += is_added;
}

static gb_status merge_run(merger *self, gb_store *source, const json_t *run) {
    int64_t id = 0;
    gb_merge_effect effect;
    if (gb_store_merge_run(source, gb_fetched_integer(run, "id"), self->store, &id, &effect))
        return gb_failure();
    if (id != GB_NONE)
        touch(self, id, effect == GB_MERGE_ADDED);
    if (effect != GB_MERGE_UNFINISHED)
        return GB_OK;
    self->cut_short++;
    fprintf(stderr,
            "gpubench: %s: an attempt at shard %" PRId64 " was cut short, and is left there\n",
            gb_store_path(source), gb_fetched_integer(run, "shard"));
    return GB_OK;
}

/* The finished shards that were run straight into the target: all, or those of a run like this. */
static gb_status join_own_shards(merger *self, const json_t *like) {
    json_t *runs = NULL;
    gb_status status = gb_store_fetch(self->store, GB_FETCH_RUNS, GB_NONE, &runs);
    for (size_t i = 0; i < json_array_size(runs) && !status; i++) {
        const json_t *own = json_array_get(runs, i);
        if (json_object_get(own, "shard") && json_object_get(own, "ended") &&
            (!like ||
             (gb_fetched_agree(own, like, "selection") && gb_fetched_agree(own, like, "shards") &&
              gb_fetched_agree(own, like, "label") && gb_fetched_agree(own, like, "batch"))))
            status = merge_run(self, self->store, own);
    }
    json_decref(runs);
    return status;
}

static gb_status merge_runs(merger *self, gb_store *source, const json_t *runs) {
    for (size_t i = 0; i < json_array_size(runs); i++) {
        const json_t *run = json_array_get(runs, i);
        if ((json_object_get(run, "shards") && join_own_shards(self, run)) ||
            merge_run(self, source, run))
            return gb_failure();
    }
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

static bool keep_last_of_batch(json_t *runs, const char *batch) {
    bool is_found = false;
    for (size_t i = json_array_size(runs); i-- > 0;) {
        if (is_found || !gb_fetched_is(json_array_get(runs, i), "batch", batch))
            json_array_remove(runs, i);
        else
            is_found = true;
    }
    return is_found;
}

/* A pattern such as *.db may take in the target too. */
static gb_status merge_file(merger *self, const char *path) {
    if (is_same_file(path, self->request->database))
        return open_target(self) ? gb_failure() : join_own_shards(self, NULL);
    gb_store *source = NULL;
    json_t *runs = NULL;
    gb_status status = gb_store_open(path, GB_STORE_READ, &source)
                           ? gb_failure()
                           : gb_store_fetch(source, GB_FETCH_RUNS, GB_NONE, &runs);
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
    json_decref(runs);
    gb_store_close(source);
    return status;
}

/* "2,5", which the caller frees. */
static char *list_missing(const json_t *shards, int64_t count) {
    char *text = NULL;
    size_t size = 0, next = 0;
    FILE *out = open_memstream(&text, &size);
    for (int64_t shard = 1; shard <= count; shard++) {
        if (gb_fetched_integer(json_array_get(shards, next), "shard") == shard)
            next++;
        else
            fprintf(out, "%s%" PRId64, ftell(out) ? "," : "", shard);
    }
    fclose(out);
    return text;
}

static gb_status add_run(merger *self, touched_run touched, gb_table *table, bool *lacks_shards) {
    json_t *rows = NULL, *shards = NULL;
    gb_status status = gb_store_fetch(self->store, GB_FETCH_RUN, touched.id, &rows);
    if (!status)
        status = gb_store_fetch(self->store, GB_FETCH_SHARDS, touched.id, &shards);
    const json_t *run = json_array_get(rows, 0);
    int64_t count = gb_fetched_integer(run, "shards");
    char *missing = list_missing(shards, json_object_get(run, "shard") ? 0 : count);
    gb_table_add_row(
        table, (gb_cell[]){gb_integer_cell(touched.id), gb_text_cell(gb_fetched_text(run, "label")),
                           gb_text_cell(json_object_get(run, "ended") ? "finished" : "unfinished"),
                           gb_integer_cell(touched.added),
                           count == GB_NONE ? gb_null_cell() : gb_integer_cell(count),
                           gb_text_cell(missing)});
    if (*missing)
        fprintf(stderr,
                "gpubench: run %" PRId64 " lacks the shards %s of %" PRId64
                "; submit them again with --only %s\n",
                touched.id, missing, count, missing);
    for (size_t i = 0; i < json_array_size(shards); i++)
        if (gb_fetched_integer(json_array_get(shards, i), "exit_status") == 3)
            fprintf(stderr,
                    "gpubench: shard %" PRId64 " of run %" PRId64
                    " could not do all its work; another attempt would replace it\n",
                    gb_fetched_integer(json_array_get(shards, i), "shard"), touched.id);
    *lacks_shards |= *missing;
    int exit_status =
        json_object_get(run, "ended") ? (int)gb_fetched_integer(run, "exit_status") : 3;
    if (exit_status && self->worst_exit != 1)
        self->worst_exit = exit_status;
    free(missing);
    json_decref(shards);
    json_decref(rows);
    return status;
}

gb_status gb_merge(const gb_merge_request *request, FILE *out, int *worst_exit) {
    merger self = {.request = request, .touched = {.item_size = sizeof(touched_run)}};
    gb_status status = GB_OK;
    for (const char *const *paths = request->paths; *paths && !status; paths++)
        status = merge_file(&self, *paths);
    gb_table table = gb_table_new("runs", columns);
    bool lacks_shards = self.cut_short && !self.touched.count;
    for (size_t i = 0; i < self.touched.count && !status; i++)
        status = add_run(&self, ((touched_run *)self.touched.items)[i], &table, &lacks_shards);
    if (!status)
        gb_table_print(&table, request->format, out);
    *worst_exit = self.worst_exit;
    gb_table_free(&table);
    gb_list_free(&self.touched);
    gb_store_close(self.store);
    if (!status && self.unmerged)
        return gb_fail(self.has_failed ? GB_FAILED : GB_BAD_INPUT,
                       "%zu of the files could not be merged", self.unmerged);
    return status || !(lacks_shards || self.absent) ? status
                                                    : gb_fail(GB_FAILED, "results are missing");
}
