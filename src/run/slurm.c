/* A run as Slurm job arrays. */
#include <limits.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/files.h"
#include "run/cluster.h"
#include "run/devices.h"
#include "run/kernel_files.h"

enum { DEFAULT_ARRAY_SIZE = 1001 };

#define BATCH_LINE "export GPUBENCH_BATCH="

/* One call of sbatch. A task beyond the size of an array goes into another, whose script adds an
 * offset to its index. An array cannot tie each task to its own node, so every node gets one. */
typedef struct {
    const char *indices; /* "1-3,7" */
    int offset;
    const char *node; /* NULL for shards */
    FILE *sbatch;
} array;

typedef struct {
    const gb_submission *request;
    const char *kind;                   /* "shard" or "node" */
    const char *here, *folder, *script; /* absolute */
    char batch[33]; /* tells this submission's runs from others in the same files */
    GArray *arrays;
} job;

int gb_task_count(const gb_submission *submission) {
    return submission->shards ? submission->shards : (int)g_strv_length(submission->nodes);
}

/* Tasks that are submitted again keep the batch of the script in the folder. */
static void choose_batch(job *self) {
    g_autofree char *script = NULL, *fresh = g_uuid_string_random();
    bool is_again =
        self->request->only->len && g_file_get_contents(self->script, &script, NULL, NULL);
    const char *line = is_again ? strstr(script, "\n" BATCH_LINE) : NULL;
    if (!line || sscanf(line, "\n" BATCH_LINE "%32[0-9a-f]", self->batch) != 1)
        gb_copy_text(self->batch, sizeof self->batch, gb_digest_bytes(fresh, strlen(fresh)).hex);
}

/* An array's indices lie below it. From the cluster's configuration, or else Slurm's default. */
static int find_array_size(void) {
    static const char *const limits[] = {"MaxArraySize", "max_array_tasks"};
    long least = LONG_MAX;
    FILE *scontrol = popen("scontrol show config 2>/dev/null", "re");
    for (char line[4096]; scontrol && fgets(line, sizeof line, scontrol);) {
        GB_EACH (limit, limits, G_N_ELEMENTS(limits)) {
            const char *name = strstr(line, *limit), *equals = name ? strchr(name, '=') : NULL;
            least = equals ? MIN(least, strtol(equals + 1, NULL, 10)) : least;
        }
    }
    if (scontrol)
        pclose(scontrol);
    return least > INT_MAX ? DEFAULT_ARRAY_SIZE : (int)least;
}

/* Runs of tasks are written as ranges, since sbatch limits a line's length. */
static gb_status plan_arrays(job *self) {
    const gb_submission *request = self->request;
    const int *only = request->only->len ? (int *)request->only->data : NULL;
    int size = find_array_size(), count = only ? (int)request->only->len : gb_task_count(request);
    if (size <= 0)
        return gb_fail(GB_FAILED, "this cluster allows no job arrays; submit a job for each "
                                  "\"gpubench run --shard I/N\"");
    array *last = NULL;
    for (int i = 0, length = 1; i < count; i += length) {
        int task = only ? only[i] : i + 1, index = task % size;
        for (length = 1; request->shards && i + length < count && index + length < size &&
                         (!only || only[i + length] == task + length);)
            length++;
        if (!last || !request->shards || last->offset != task - index)
            last = gb_append(self->arrays,
                             &(array){"", task - index,
                                      .node = request->shards ? NULL : request->nodes[task - 1]});
        last->indices = gb_join(last->indices, ",",
                                length > 1 ? gb_intern("%d-%d", index, index + length - 1)
                                           : gb_intern("%d", index));
    }
    return GB_OK;
}

static const char *output_option(const job *self, int offset) {
    g_auto(GStrv) parts = g_strsplit(self->folder, "%", -1);
    g_autofree char *folder = g_strjoinv("%%", parts);
    return gb_intern("--output=%s/%s-%s%%a.log", folder, self->kind,
                     offset ? gb_intern("%d+", offset) : "");
}

/* The script's own lines suit the first array of shards. */
static const char *sbatch_command(const job *self, const array *each, bool waits) {
    const char *words[] = {waits ? "--wait" : NULL,
                           each->node || each != (array *)self->arrays->data
                               ? gb_intern("--array=%s", each->indices)
                               : NULL,
                           each->node ? gb_intern("--nodelist=%s", each->node) : NULL,
                           each->offset ? output_option(self, each->offset) : NULL,
                           self->script,
                           each->offset ? gb_intern("%d", each->offset) : NULL};
    const char *command = "sbatch --parsable";
    GB_EACH (word, words, G_N_ELEMENTS(words))
        command = gb_join(command, " ", GB_QUOTED(*word));
    return command;
}

/* sbatch reads these lines itself, with quoting rules that differ between its versions. */
static gb_status check_plain(const char *text) {
    if (strpbrk(text, "\"\\\r\n"))
        return gb_fail(GB_BAD_INPUT,
                       "sbatch cannot be given a quote, a backslash or a line break, as in %s",
                       text);
    return GB_OK;
}

static gb_status check_node(const char *node) {
    if (!*node || strchr(node, '['))
        return gb_fail(
            GB_BAD_INPUT,
            "--nodes takes each node's name; \"scontrol show hostnames\" spells out a range");
    return check_plain(node);
}

static gb_status check_option(const char *option) {
    if (g_str_has_prefix(option, "--array") || g_str_has_prefix(option, "-a"))
        return gb_fail(GB_BAD_INPUT, "the array is set by --shards, --nodes and --only");
    if (*option != '-')
        return gb_fail(GB_BAD_INPUT,
                       "\"%s\" is no option of sbatch; write each as one word, such as --time=30",
                       option);
    return check_plain(option);
}

/* A misspelling should not have to wait in the queue. */
static gb_status check_request(const gb_submission *request) {
    for (char **node = request->nodes; *node; node++)
        if (check_node(*node))
            return gb_failure();
    for (guint i = 0; i < request->options->len; i++)
        if (check_option(request->options->pdata[i]))
            return gb_failure();
    const gb_run_request *run = request->run;
    if (gb_check_device_names(run->devices ? run->devices : "all") ||
        gb_check_kernel_folder(run->kernel_folder, run->plugins))
        return gb_failure();
    g_autoptr(GArray) cases = gb_new_cases();
    return gb_plan(run->algorithms, &run->choice, cases);
}

static void add_directive(GString *script, const char *option) {
    int name = (int)strcspn(option, "=");
    name += option[name] == '=';
    const char *quote = option[name] && strpbrk(option, " \t'#") ? "\"" : "";
    g_string_append_printf(script, "#SBATCH %.*s%s%s%s\n", name, option, quote, option + name,
                           quote);
}

static GString *write_script(const job *self) {
    const gb_submission *request = self->request;
    GString *script = g_string_new(
        "#!/bin/sh\n#SBATCH --job-name=gpubench\n#SBATCH --nodes=1\n#SBATCH --ntasks=1\n");
    add_directive(script, output_option(self, 0));
    if (request->shards)
        add_directive(script,
                      gb_intern("--array=%s", g_array_index(self->arrays, array, 0).indices));
    for (guint i = 0; i < request->options->len; i++)
        add_directive(script, request->options->pdata[i]);
    g_string_append(script, "# Submitted by:\n");
    GB_EACH_IN (const array, each, self->arrays)
        g_string_append_printf(script, "#   %s\n", sbatch_command(self, each, false));
    g_string_append_printf(script,
                           "set -eu\n" BATCH_LINE "%s\ntask=$((SLURM_ARRAY_TASK_ID + ${1:-0}))\ncd "
                           "%s\nexec %s \\\n    --db %s/%s-\"$task\".db",
                           self->batch, GB_QUOTED(self->here), request->command,
                           GB_QUOTED(self->folder), self->kind);
    const char *label = GB_QUOTED(request->run->label); /* empty for none */
    if (request->shards)
        g_string_append_printf(script, " --shard \"$task\"/%d%s%s\n", request->shards,
                               *label ? " --label " : "", label);
    else
        g_string_append_printf(script, " --label %s\n",
                               gb_join(label, "-", "\"$SLURMD_NODENAME\""));
    return script;
}

/* A waiting sbatch exits as its tasks did, so only the id that it prints tells that it took them.
 */
static gb_status finish_submission(const array *each) {
    char id[64] = "";
    bool is_taken = each->sbatch && fgets(id, sizeof id, each->sbatch);
    if (is_taken)
        fprintf(stderr, "gpubench: submitted job %.*s\n", (int)strcspn(id, ";\n"), id);
    int ending = each->sbatch ? pclose(each->sbatch) : -1;
    if (WIFEXITED(ending) && WEXITSTATUS(ending) == 127 && !is_taken)
        return gb_fail(GB_FAILED, "there is no sbatch here; --dry-run prints the script");
    return is_taken
               ? GB_OK
               : gb_fail(GB_FAILED, "%s",
                         gb_join("sbatch refused the job", " for ", each->node ? each->node : ""));
}

/* With waiting, it returns when the tasks have ended, however they did. */
static gb_status submit_arrays(const job *self) {
    gb_status status = GB_OK;
    GB_EACH_IN (array, each, self->arrays)
        each->sbatch = popen(sbatch_command(self, each, self->request->waits), "re");
    GB_EACH_IN (const array, each, self->arrays)
        status = finish_submission(each) ? gb_failure() : status;
    return status;
}

/* With only some tasks submitted, the earlier ones' databases are merged too. */
static gb_status merge_tasks(const job *self, int *exit_status) {
    const gb_submission *request = self->request;
    g_autofree const char **paths = gb_new(gb_task_count(request) + 1, sizeof *paths);
    for (int i = 0; i < gb_task_count(request); i++)
        paths[i] = gb_intern("%s/%s-%d.db", self->folder, self->kind, i + 1);
    return gb_merge(
        &(gb_merge_request){paths, request->run->database, self->batch, request->format}, stdout,
        exit_status);
}

gb_status gb_submit(const gb_submission *submission, int *exit_status) {
    g_autofree char *directory = getcwd(NULL, 0);
    const char *here = directory ? directory : ".";
    const char *folder = gb_join(*submission->folder == '/' ? "" : here, "/", submission->folder);
    g_autoptr(GArray) arrays = GB_ARRAY_OF(array);
    job self = {submission, submission->shards ? "shard" : "node", here,
                folder,     gb_intern("%s/job.sh", folder),        .arrays = arrays};
    choose_batch(&self);
    if (check_request(submission) || check_plain(folder) || plan_arrays(&self))
        return gb_failure();
    g_autoptr(GString) script = write_script(&self);
    if (submission->is_dry_run) {
        fputs(script->str, stdout);
        return GB_OK;
    }
    if (gb_write_file(self.script, script->str, script->len))
        return gb_failure();
    gb_status status = submit_arrays(&self);
    if (!status && !submission->waits)
        fprintf(stderr, "gpubench: when the tasks have ended, merge the databases in %s\n", folder);
    if (!submission->waits || (status && submission->shards))
        return status;
    /* Nodes that sbatch took have run, although it refused another. */
    if (status)
        fprintf(stderr, "gpubench: %s\n", gb_error_message());
    return merge_tasks(&self, exit_status);
}
