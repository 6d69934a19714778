#include "cluster/slurm.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "base/digest.h"
#include "base/files.h"
#include "base/numbers.h"
#include "base/shell.h"
#include "base/text.h"

enum { DEFAULT_ARRAY_SIZE = 1001 };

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

gb_status gb_find_array_size(gb_array_job *job) {
    static const char *const limits[] = {"MaxArraySize", "max_array_tasks"};
    long least = LONG_MAX;
    FILE *scontrol = popen("scontrol show config 2>/dev/null", "re");
    for (char line[4096]; scontrol && fgets(line, sizeof line, scontrol);) {
        for (size_t i = 0; i < sizeof limits / sizeof *limits; i++) {
            const char *name = strstr(line, limits[i]), *equals = name ? strchr(name, '=') : NULL;
            least = equals ? gb_least(least, strtol(equals + 1, NULL, 10)) : least;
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
static int offset_at(const gb_array_job *job, size_t index) {
    return task_at(job, index) / job->array_size * job->array_size;
}

/* Of the array that starts there. One cannot tie each task to its own node, so every node gets an
 * array of one. */
static size_t array_end(const gb_array_job *job, size_t first) {
    size_t end = first + 1;
    while (job->shards && end < job->tasks.count && offset_at(job, end) == offset_at(job, first))
        end++;
    return end;
}

/* Runs of tasks are written as ranges, since sbatch limits a line's length. */
static char *array_option(const gb_array_job *job, size_t first) {
    char *text = NULL;
    size_t size = 0, end = array_end(job, first);
    FILE *out = open_memstream(&text, &size);
    for (size_t i = first, last = first; i < end; i = ++last) {
        while (last + 1 < end && task_at(job, last + 1) == task_at(job, last) + 1)
            last++;
        fprintf(out, "%s%d", i > first ? "," : "--array=", task_at(job, i) - offset_at(job, i));
        if (last > i)
            fprintf(out, "-%d", task_at(job, last) - offset_at(job, i));
    }
    fclose(out);
    return text;
}

static char *output_option(const gb_array_job *job, int offset) {
    char *text = NULL;
    size_t size = 0;
    FILE *out = open_memstream(&text, &size);
    fputs("--output=", out);
    for (const char *at = job->folder; *at; at++)
        fprintf(out, *at == '%' ? "%%%c" : "%c", *at);
    fprintf(out, "/%s-", kind_of(job));
    if (offset)
        fprintf(out, "%d+", offset);
    fputs("%a.log", out);
    fclose(out);
    return text;
}

/* The script's own lines suit the first array of shards. */
static char *submission(const gb_array_job *job, size_t first, bool waits) {
    gb_list words = {.item_size = sizeof(char *)};
    int offset = offset_at(job, first);
    if (!job->shards || first > 0)
        *(char **)gb_list_add(&words, NULL) = array_option(job, first);
    if (!job->shards)
        *(char **)gb_list_add(&words, NULL) =
            gb_format("--nodelist=%s", ((char **)job->nodes.items)[task_at(job, first) - 1]);
    if (offset)
        *(char **)gb_list_add(&words, NULL) = output_option(job, offset);
    *(char **)gb_list_add(&words, NULL) = gb_format("%s/job.sh", job->folder);
    if (offset)
        *(char **)gb_list_add(&words, NULL) = gb_format("%d", offset);
    gb_list_add(&words, NULL);
    char *quoted = gb_shell_words(words.items);
    char *command = gb_format("sbatch --parsable%s %s", waits ? " --wait" : "", quoted);
    free(quoted);
    gb_free_texts(&words);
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
    char *output = output_option(job, 0), *array = array_option(job, 0);
    fputs("#SBATCH --job-name=gpubench\n#SBATCH --nodes=1\n#SBATCH --ntasks=1\n", out);
    print_directive(output, out);
    if (job->shards)
        print_directive(array, out);
    free(array);
    free(output);
    for (size_t i = 0; i < job->options.count; i++)
        print_directive(((char **)job->options.items)[i], out);
}

static void print_body(const gb_array_job *job, FILE *out) {
    char *here = getcwd(NULL, 0);
    char *words[] = {GB_SHELL_WORDS(here ? here : "."), GB_SHELL_WORDS(job->folder),
                     GB_SHELL_WORDS(job->label ? job->label : "")};
    fprintf(out,
            "set -eu\n" BATCH_LINE "%s\ntask=$((SLURM_ARRAY_TASK_ID + ${1:-0}))\ncd %s\nexec %s "
            "\\\n    --db %s/%s-\"$task\".db",
            job->batch, words[0], job->command, words[1], kind_of(job));
    if (job->shards)
        fprintf(out, " --shard \"$task\"/%d%s%s\n", job->shards, job->label ? " --label " : "",
                job->label ? words[2] : "");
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
    for (size_t i = 0; i < job->tasks.count; i = array_end(job, i)) {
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
    for (size_t i = 0; i < job->tasks.count; i = array_end(job, i)) {
        char *command = submission(job, i, waits);
        *(FILE **)gb_list_add(&started, NULL) = popen(command, "re");
        free(command);
    }
    gb_status status = GB_OK;
    FILE **next = started.items;
    for (size_t i = 0; next && i < job->tasks.count; i = array_end(job, i))
        status = finish_submission(job, i, *next++) ? gb_failure() : status;
    gb_list_free(&started);
    return status;
}
