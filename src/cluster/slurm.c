#include "cluster/slurm.h"

#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "base/digest.h"
#include "base/files.h"
#include "base/shell.h"
#include "base/text.h"

#define BATCH_LINE "export GPUBENCH_BATCH="

static const char *kind_of(const gb_array_job *job) {
    return job->shards ? "shard" : "node";
}

static int task_at(const gb_array_job *job, size_t index) {
    return ((int *)job->tasks.items)[index];
}

char *gb_task_database(const gb_array_job *job, int task) {
    return gb_format("%s/%s-%d.db", job->folder, kind_of(job), task);
}

void gb_choose_batch(gb_array_job *job, bool continues) {
    char *path = gb_format("%s/job.sh", job->folder), *script = NULL;
    size_t size = 0;
    const char *line = continues && !gb_read_file(path, 1 << 24, &script, &size)
                           ? strstr(script, "\n" BATCH_LINE)
                           : NULL;
    if (!line || sscanf(line, "\n" BATCH_LINE "%32[0-9a-f]", job->batch) != 1) {
        struct timespec now;
        clock_gettime(CLOCK_REALTIME, &now);
        gb_copy_text(job->batch, sizeof job->batch, gb_digest_bytes(&now, sizeof now).hex);
    }
    free(script);
    free(path);
}

/* An array cannot tie each task to its own node, so every node gets an array of one. */
static size_t submission_count(const gb_array_job *job) {
    return job->shards ? 1 : job->tasks.count;
}

static char *submission(const gb_array_job *job, size_t index, bool waits) {
    int task = task_at(job, index);
    char *script = gb_format("%s/job.sh", job->folder), *array = gb_format("--array=%d", task);
    char *node =
        gb_format("--nodelist=%s", job->shards ? "" : ((char **)job->nodes.items)[task - 1]);
    char *words = job->shards ? GB_SHELL_WORDS(script) : GB_SHELL_WORDS(array, node, script);
    char *command = gb_format("sbatch --parsable%s %s", waits ? " --wait" : "", words);
    free(words);
    free(node);
    free(array);
    free(script);
    return command;
}

/* sbatch reads these lines itself, with quoting rules that differ between its versions. */
static gb_status check_plain(const gb_list *texts) {
    for (size_t i = 0; i < texts->count; i++) {
        const char *text = ((char **)texts->items)[i];
        if (text[strcspn(text, "\"\\\r\n")])
            return gb_fail(GB_BAD_INPUT,
                           "sbatch cannot be given a quote, a backslash or a line break, as in %s",
                           text);
    }
    return GB_OK;
}

static void print_directive(const char *option, FILE *out) {
    const char *quote = option[strcspn(option, " \t'#")] ? "\"" : "";
    size_t name = strcspn(option, "=");
    name += option[name] == '=';
    fprintf(out, "#SBATCH %.*s%s%s%s\n", (int)name, option, option[name] ? quote : "",
            option + name, option[name] ? quote : "");
}

static void print_directives(const gb_array_job *job, FILE *out) {
    fputs("#SBATCH --job-name=gpubench\n#SBATCH --nodes=1\n#SBATCH --ntasks=1\n#SBATCH --output=\"",
          out);
    for (const char *at = job->folder; *at; at++)
        fprintf(out, *at == '%' ? "%%%c" : "%c", *at);
    fprintf(out, "/%s-%%a.log\"\n", kind_of(job));
    /* Runs of tasks are written as ranges, since sbatch limits a line's length. */
    for (size_t i = 0, last = 0; job->shards && i < job->tasks.count; i = ++last) {
        while (last + 1 < job->tasks.count && task_at(job, last + 1) == task_at(job, last) + 1)
            last++;
        fprintf(out, "%s%d", i ? "," : "#SBATCH --array=", task_at(job, i));
        if (last > i)
            fprintf(out, "-%d", task_at(job, last));
    }
    fputs(job->shards ? "\n" : "", out);
    for (size_t i = 0; i < job->options.count; i++)
        print_directive(((char **)job->options.items)[i], out);
}

static void print_body(const gb_array_job *job, FILE *out) {
    char *here = getcwd(NULL, 0);
    char *words[] = {GB_SHELL_WORDS(here ? here : "."), GB_SHELL_WORDS(job->folder),
                     GB_SHELL_WORDS(job->label ? job->label : "")};
    fprintf(out,
            "set -eu\n" BATCH_LINE
            "%s\ncd %s\nexec %s \\\n    --db %s/%s-\"$SLURM_ARRAY_TASK_ID\".db",
            job->batch, words[0], job->command, words[1], kind_of(job));
    if (job->shards)
        fprintf(out, " --shard \"$SLURM_ARRAY_TASK_ID\"/%d%s%s\n", job->shards,
                job->label ? " --label " : "", job->label ? words[2] : "");
    else
        fprintf(out, " --label %s%s\"$SLURMD_NODENAME\"\n", job->label ? words[2] : "",
                job->label ? "-" : "");
    for (size_t i = 0; i < sizeof words / sizeof *words; i++)
        free(words[i]);
    free(here);
}

gb_status gb_print_job(const gb_array_job *job, FILE *out) {
    const gb_list folder = {.count = 1, .items = (void *)&job->folder};
    if (check_plain(&folder) || check_plain(&job->options) || check_plain(&job->nodes))
        return gb_failure();
    fputs("#!/bin/sh\n", out);
    print_directives(job, out);
    fputs("# Submitted by:\n", out);
    for (size_t i = 0; i < submission_count(job); i++) {
        char *command = submission(job, i, false);
        fprintf(out, "#   %s\n", command);
        free(command);
    }
    print_body(job, out);
    return GB_OK;
}

static gb_status write_script(const gb_array_job *job) {
    char *text = NULL, *path = gb_format("%s/job.sh", job->folder);
    size_t size = 0;
    FILE *out = open_memstream(&text, &size);
    gb_status status = gb_print_job(job, out);
    fclose(out);
    if (!status)
        status = gb_write_file(path, text, size);
    free(path);
    free(text);
    return status;
}

/* A waiting sbatch exits as its tasks did, so only the id that it prints tells that it took them.
 */
static gb_status finish_submission(const gb_array_job *job, size_t index, FILE *sbatch) {
    char id[64] = "";
    bool is_taken = sbatch && fgets(id, sizeof id, sbatch);
    if (is_taken)
        fprintf(stderr, "gpubench: submitted job %.*s\n", (int)strcspn(id, ";\n"), id);
    int ending = sbatch ? pclose(sbatch) : -1;
    if (WIFEXITED(ending) && WEXITSTATUS(ending) == 127 && !is_taken)
        return gb_fail(GB_FAILED, "there is no sbatch here; --dry-run prints the script");
    return is_taken
               ? GB_OK
               : gb_fail(GB_FAILED, "sbatch refused the job%s%s", job->shards ? "" : " for ",
                         job->shards ? "" : ((char **)job->nodes.items)[task_at(job, index) - 1]);
}

gb_status gb_submit_job(const gb_array_job *job, bool waits) {
    if (write_script(job))
        return gb_failure();
    gb_list started = {.item_size = sizeof(FILE *)};
    for (size_t i = 0; i < submission_count(job); i++) {
        char *command = submission(job, i, waits);
        *(FILE **)gb_list_add(&started, NULL) = popen(command, "re");
        free(command);
    }
    gb_status status = GB_OK;
    for (size_t i = 0; i < started.count; i++)
        status = finish_submission(job, i, ((FILE **)started.items)[i]) ? gb_failure() : status;
    gb_list_free(&started);
    return status;
}
