#include "runner/environment.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/utsname.h>
#include <unistd.h>

#include <jansson.h>

#include "base/host.h"
#include "base/shell.h"
#include "base/text.h"
#include "build_commit.h"
#include "device/libraries.h"
#include "runner/kernel_files.h"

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
        if (equals && gb_is_driver_variable(*variable))
            json_object_setn_new(object, *variable, equals - *variable, json_string(equals + 1));
    }
    char *text = json_dumps(object, JSON_COMPACT | JSON_SORT_KEYS);
    json_decref(object);
    return text;
}

/* Shards that were measured in different ways must not join. */
static gb_digest digest_of_method(const char *selection, const gb_run_record *run) {
    char *rules =
        gb_format("%s %d %d %d %d %d %g", selection, run->processes, run->flushes_cache,
                  run->check_only, run->recompiles, run->repetitions, run->measure_seconds);
    gb_digest digest = gb_digest_bytes(rules, strlen(rules));
    free(rules);
    const gb_kernel_file *files = run->kernel_files.items;
    for (size_t i = 0; i < run->kernel_files.count; i++)
        digest = gb_digest_extend(gb_digest_extend(digest, files[i].name), files[i].source);
    return digest;
}

gb_status gb_begin_run(const gb_run_request *request, const char *selection, gb_store *store,
                       int64_t *run_id) {
    char commit[64], processor[128], affinity[512];
    gb_find_working_commit(commit, sizeof commit);
    gb_host_cpu_field("model name", processor, sizeof processor);
    gb_host_affinity(affinity, sizeof affinity);
    struct utsname names = {0};
    uname(&names);
    char *system = gb_format("%s %s %s", names.sysname, names.release, names.machine);
    char *command = gb_shell_words((const char *const *)request->argv);
    char *directory = getcwd(NULL, 0), *environment = driver_variables();
    gb_run_record record = {
        .label = request->label,
        .command = command,
        .working_directory = directory,
        .working_commit = commit,
        .version = GB_VERSION,
        .build_commit = GB_BUILD_COMMIT,
        .compiler = GB_COMPILER,
        .compiler_flags = GB_FLAGS,
        .host = names.nodename,
        .system = system,
        .processor = processor,
        .affinity = affinity,
        .environment = environment,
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
        .batch = getenv("GPUBENCH_BATCH"),
    };
    gb_status status = gb_read_kernel_files(request->kernel_folder, &record.kernel_files);
    gb_digest shared = digest_of_method(selection, &record);
    record.selection = *selection ? shared.hex : NULL;
    if (!status)
        status = gb_store_begin_run(store, &record, run_id);
    gb_free_kernel_files(&record.kernel_files);
    free(environment);
    free(directory);
    free(command);
    free(system);
    return status;
}
