#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "base/digest.h"
#include "base/files.h"
#include "base/text.h"
#include "run/cluster.h"
#include "run/devices.h"
#include "run/kernel_files.h"

enum { DEFAULT_ARRAY_SIZE = 1001 };

#define BATCH_LINE "export GPUBENCH_BATCH="

typedef struct {
    const gb_submission *request;
    int shards;
    const char *folder, *script; /* absolute */
    char batch[33];              /* tells this submission's runs from others in the same files */
    int array_size;              /* an array's indices lie below it */
} array_job;

int gb_task_count(const gb_submission *submission) {
    return submission->shards ? submission->shards : (int)g_strv_length(submission->nodes);
}

static const char *kind_of(const array_job *job) {
    return job->shards ? "shard" : "node";
}

static size_t submitted_count(const array_job *job) {
    return job->request->only->len ? job->request->only->len : (size_t)gb_task_count(job->request);
}

static int task_at(const array_job *job, size_t index) {
    GArray *only = job->request->only;
    return only->len ? g_array_index(only, int, index) : (int)index + 1;
}

static const char *node_at(const array_job *job, size_t index) {
    return job->request->nodes[task_at(job, index) - 1];
}

/* Tasks that are submitted again keep the batch of the script in the folder. */
static void choose_batch(array_job *job) {
    g_autofree char *script = NULL;
    size_t size = 0;
    const char *line =
        job->request->only->len && !gb_read_file(job->script, 1 << 24, &script, &size)
            ? strstr(script, "\n" BATCH_LINE)
            : NULL;
    if (!line || sscanf(line, "\n" BATCH_LINE "%32[0-9a-f]", job->batch) != 1) {
        struct timespec now;
        clock_gettime(CLOCK_REALTIME, &now);
        gb_copy_text(job->batch, sizeof job->batch, gb_digest_bytes(&now, sizeof now).hex);
    }
}

/* From the cluster's configuration, or else Slurm's default. */
static gb_status find_array_size(array_job *job) {
    static const char *const limits[] = {"MaxArraySize", "max_array_tasks"};
    long least = LONG_MAX;
    FILE *scontrol = popen("scontrol show config 2>/dev/null", "re");
    for (char line[4096]; scontrol && fgets(line, sizeof line, scontrol);) {
        for (size_t i = 0; i < sizeof limits / sizeof *limits; i++) {
            const char *name = strstr(line, limits[i]), *equals = name ? strchr(name, '=') : NULL;
            long limit = equals ? strtol(equals + 1, NULL, 10) : LONG_MAX;
            least = MIN(least, limit);
        }
    }
    if (scontrol)
        pclose(scontrol);
    job->array_size = least > INT_MAX ? DEFAULT_ARRAY_SIZE : (int)least;
    return job->array_size > 0 ? GB_OK
                               : gb_fail(GB_FAILED, "this cluster allows no job arrays; submit a "
                                                    "job for each \"gpubench run --shard I/N\"");
}

/* A task beyond the size of an array goes into another, whose script adds this to its index. */
static int offset_at(const array_job *job, size_t index) {
    return task_at(job, index) / job->array_size * job->array_size;
}

/* Of the array that starts there. One cannot tie each task to its own node, so every node gets an
 * array of one. */
static size_t array_end(const array_job *job, size_t first) {
    size_t end = first + 1;
    while (job->shards && end < submitted_count(job) &&
           offset_at(job, end) == offset_at(job, first))
        end++;
    return end;
}

/* Runs of tasks are written as ranges, since sbatch limits a line's length. */
static char *array_option(const array_job *job, size_t first) {
    GString *text = g_string_new("--array=");
    size_t end = array_end(job, first);
    for (size_t i = first, last = first; i < end; i = ++last) {
        while (last + 1 < end && task_at(job, last + 1) == task_at(job, last) + 1)
            last++;
        g_string_append_printf(text, "%s%d", i > first ? "," : "",
                               task_at(job, i) - offset_at(job, i));
        if (last > i)
            g_string_append_printf(text, "-%d", task_at(job, last) - offset_at(job, i));
    }
    return g_string_free(text, false);
}

static char *output_option(const array_job *job, int offset) {
    g_auto(GStrv) parts = g_strsplit(job->folder, "%", -1);
    g_autofree char *folder = g_strjoinv("%%", parts);
    return offset ? g_strdup_printf("--output=%s/%s-%d+%%a.log", folder, kind_of(job), offset)
                  : g_strdup_printf("--output=%s/%s-%%a.log", folder, kind_of(job));
}

/* The script's own lines suit the first array of shards. */
static char *sbatch_command(const array_job *job, size_t first, bool waits) {
    g_autoptr(GPtrArray) words = gb_new_memory();
    int offset = offset_at(job, first);
    if (!job->shards || first > 0)
        g_ptr_array_add(words, array_option(job, first));
    if (!job->shards)
        gb_keep_text(words, "--nodelist=%s", node_at(job, first));
    if (offset)
        g_ptr_array_add(words, output_option(job, offset));
    g_ptr_array_add(words, g_strdup(job->script));
    if (offset)
        gb_keep_text(words, "%d", offset);
    g_ptr_array_add(words, NULL);
    g_autofree char *quoted = gb_shell_words((const char *const *)words->pdata);
    return g_strdup_printf("sbatch --parsable%s %s", waits ? " --wait" : "", quoted);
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
        gb_check_kernel_folder(run->kernel_folder, request->has_plugins))
        return gb_failure();
    g_autoptr(GArray) cases = gb_new_cases();
    gb_status status = gb_plan(run->algorithms, &run->choice, cases);
    return status;
}

static void print_directive(const char *option, FILE *out) {
    const char *quote = option[strcspn(option, " \t'#")] ? "\"" : "";
    size_t name = strcspn(option, "=");
    name += option[name] == '=';
    fprintf(out, "#SBATCH %.*s%s%s%s\n", (int)name, option, option[name] ? quote : "",
            option + name, option[name] ? quote : "");
}

static void print_directives(const array_job *job, FILE *out) {
    g_autofree char *output = output_option(job, 0);
    g_autofree char *array = array_option(job, 0);
    fputs("#SBATCH --job-name=gpubench\n#SBATCH --nodes=1\n#SBATCH --ntasks=1\n", out);
    print_directive(output, out);
    if (job->shards)
        print_directive(array, out);
    for (guint i = 0; i < job->request->options->len; i++)
        print_directive(job->request->options->pdata[i], out);
}

static void print_body(const array_job *job, FILE *out) {
    const char *label = job->request->run->label;
    g_autofree char *directory = getcwd(NULL, 0);
    g_autofree char *here = GB_SHELL_WORDS(directory ? directory : ".");
    g_autofree char *folder = GB_SHELL_WORDS(job->folder);
    g_autofree char *quoted_label = GB_SHELL_WORDS(label); /* empty for none */
    fprintf(out,
            "set -eu\n" BATCH_LINE "%s\ntask=$((SLURM_ARRAY_TASK_ID + ${1:-0}))\ncd %s\nexec %s "
            "\\\n    --db %s/%s-\"$task\".db",
            job->batch, here, job->request->command, folder, kind_of(job));
    if (job->shards)
        fprintf(out, " --shard \"$task\"/%d%s%s\n", job->shards, label ? " --label " : "",
                quoted_label);
    else
        fprintf(out, " --label %s%s\"$SLURMD_NODENAME\"\n", quoted_label, label ? "-" : "");
}

static void print_script(const array_job *job, FILE *out) {
    fputs("#!/bin/sh\n", out);
    print_directives(job, out);
    fputs("# Submitted by:\n", out);
    for (size_t i = 0; i < submitted_count(job); i = array_end(job, i)) {
        g_autofree char *command = sbatch_command(job, i, false);
        fprintf(out, "#   %s\n", command);
    }
    print_body(job, out);
}

static gb_status write_script(const array_job *job) {
    g_autofree char *text = NULL;
    size_t size = 0;
    FILE *out = open_memstream(&text, &size);
    print_script(job, out);
    fclose(out);
    return gb_write_file(job->script, text, size);
}

/* A waiting sbatch exits as its tasks did, so only the id that it prints tells that it took them.
 */
static gb_status finish_submission(const array_job *job, size_t index, FILE *sbatch) {
    char id[64] = "";
    bool is_taken = sbatch && fgets(id, sizeof id, sbatch);
    if (is_taken)
        fprintf(stderr, "gpubench: submitted job %.*s\n", (int)strcspn(id, ";\n"), id);
    int ending = sbatch ? pclose(sbatch) : -1;
    if (WIFEXITED(ending) && WEXITSTATUS(ending) == 127 && !is_taken)
        return gb_fail(GB_FAILED, "there is no sbatch here; --dry-run prints the script");
    return is_taken ? GB_OK
                    : gb_fail(GB_FAILED, "sbatch refused the job%s%s", job->shards ? "" : " for ",
                              job->shards ? "" : node_at(job, index));
}

/* With waiting, it returns when the tasks have ended, however they did. */
static gb_status submit_arrays(const array_job *job) {
    g_autoptr(GPtrArray) started = g_ptr_array_new();
    for (size_t i = 0; i < submitted_count(job); i = array_end(job, i)) {
        g_autofree char *command = sbatch_command(job, i, job->request->waits);
        g_ptr_array_add(started, popen(command, "re"));
    }
    gb_status status = GB_OK;
    for (size_t i = 0, next = 0; i < submitted_count(job); i = array_end(job, i))
        status = finish_submission(job, i, started->pdata[next++]) ? gb_failure() : status;
    return status;
}

/* With only some tasks submitted, the earlier ones' databases are merged too. */
static gb_status merge_tasks(const array_job *job, int *exit_status) {
    const gb_submission *request = job->request;
    g_autoptr(GPtrArray) paths = gb_new_memory();
    for (int task = 1; task <= gb_task_count(request); task++)
        gb_keep_text(paths, "%s/%s-%d.db", job->folder, kind_of(job), task);
    g_ptr_array_add(paths, NULL);
    gb_merge_request merge = {(const char *const *)paths->pdata, request->run->database, job->batch,
                              request->format};
    return gb_merge(&merge, stdout, exit_status);
}

gb_status gb_submit(const gb_submission *submission, int *exit_status) {
    g_autofree char *here = *submission->folder == '/' ? NULL : getcwd(NULL, 0);
    g_autofree char *folder =
        here ? g_strdup_printf("%s/%s", here, submission->folder) : g_strdup(submission->folder);
    g_autofree char *script = g_strdup_printf("%s/job.sh", folder);
    array_job job = {submission, submission->shards, .folder = folder, .script = script};
    choose_batch(&job);
    if (check_request(submission) || check_plain(folder) || find_array_size(&job))
        return gb_failure();
    if (submission->is_dry_run) {
        print_script(&job, stdout);
        return GB_OK;
    }
    if (write_script(&job))
        return gb_failure();
    gb_status status = submit_arrays(&job);
    if (!status && !submission->waits)
        fprintf(stderr, "gpubench: when the tasks have ended, merge the databases in %s\n", folder);
    if (!submission->waits || (status && job.shards))
        return status;
    /* Nodes that sbatch took have run, although it refused another. */
    if (status)
        fprintf(stderr, "gpubench: %s\n", gb_error_message());
    return merge_tasks(&job, exit_status);
}
