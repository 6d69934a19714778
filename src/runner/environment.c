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
#include "runner/plugins.h"
#include "runner/progress.h"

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
        .selection = selection,
    };
    gb_status status = gb_read_kernel_files(request->kernel_folder, &record.kernel_files);
    if (!status && request->kernel_folder && !gb_has_plugins() &&
        !gb_replaces_a_kernel(&record.kernel_files))
        gb_progress_notice(
            "no file in %s replaces an embedded kernel; \"gpubench kernels\" lists their names",
            request->kernel_folder);
    if (!status)
        status = gb_store_begin_run(store, &record, run_id);
    gb_free_kernel_files(&record.kernel_files);
    free(environment);
    free(directory);
    free(command);
    free(system);
    return status;
}
