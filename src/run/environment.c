#include "run/environment.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/utsname.h>
#include <unistd.h>

#include <jansson.h>

#include "base/host.h"
#include "base/text.h"
#include "build_commit.h"
#include "device/libraries.h"
#include "run/kernel_files.h"

void gb_find_working_commit(char *commit, int size) {
    *commit = '\0';
    FILE *git = popen("git describe --always --dirty --abbrev=40 --exclude='*' 2>/dev/null", "re");
    if (!git)
        return;
    if (fgets(commit, size, git))
        commit[strcspn(commit, "\n")] = '\0';
    pclose(git);
}

static char *driver_variables(void) {
    json_t *object = json_object();
    for (char **variable = environ; *variable; variable++) {
        const char *equals = strchr(*variable, '=');
        if (!equals || !gb_is_driver_variable(*variable))
            continue;
        g_autofree char *name = g_strndup(*variable, equals - *variable);
        json_object_set_new(object, name, json_string(equals + 1));
    }
    char *text = json_dumps(object, JSON_COMPACT | JSON_SORT_KEYS);
    json_decref(object);
    return text;
}

/* Parts that were measured in different ways must not become one run. A suite may lie elsewhere
 * on each node. */
static gb_digest digest_of_method(const char *selection, const gb_run_record *run) {
    g_autofree char *rules =
        g_strdup_printf("%s %d %d %d %d %d %g", selection, run->processes, run->flushes_cache,
                        run->check_only, run->recompiles, run->repetitions, run->measure_seconds);
    gb_digest digest = gb_digest_bytes(rules, strlen(rules));
    GB_EACH_IN (const gb_kernel_file, file, run->kernel_files)
        digest = gb_digest_extend(gb_digest_extend(digest, *file->name == '/' ? "" : file->name),
                                  file->source);
    return digest;
}

gb_status gb_describe_run(const gb_run_request *request, gb_digest selection, GPtrArray *texts,
                          gb_run_record *run) {
    char commit[64], affinity[512];
    struct utsname names;
    gb_find_working_commit(commit, sizeof commit);
    gb_host_affinity(affinity, sizeof affinity);
    uname(&names);
    *run = (gb_run_record){
        .label = request->label,
        .command = gb_keep(texts, gb_shell_words((const char *const *)request->argv)),
        .working_directory = gb_keep(texts, getcwd(NULL, 0)),
        .working_commit = gb_keep_text(texts, "%s", commit),
        .version = GB_VERSION,
        .build_commit = GB_BUILD_COMMIT,
        .compiler = GB_COMPILER,
        .compiler_flags = GB_FLAGS,
        .host = g_get_host_name(),
        .system = gb_keep_text(texts, "%s %s %s", names.sysname, names.release, names.machine),
        .processor = gb_keep_text(texts, "%s", gb_host_processor().name),
        .affinity = gb_keep_text(texts, "%s", affinity),
        .environment = gb_keep(texts, driver_variables()),
        .size = request->choice.size,
        .threads = request->limits.threads,
        .processes = request->processes,
        .flushes_cache = request->rules.flushes_cache,
        .check_only = request->rules.check_only,
        .recompiles = request->rules.recompiles,
        .repetitions = request->rules.repetitions,
        .measure_seconds = request->rules.budget,
        .kernel_folder = request->kernel_folder,
        .shard = request->shard.number,
        .shards = request->shard.count,
        .selection = "",
        .batch = getenv("GPUBENCH_BATCH"),
    };
    if (gb_read_kernel_files(request->kernel_folder, &run->kernel_files))
        return gb_failure();
    gb_add_suite_files(run->kernel_files);
    if (*selection.hex)
        run->selection = gb_keep_text(texts, "%s", digest_of_method(selection.hex, run).hex);
    return GB_OK;
}
