#include "run/run.h"

#include <sys/utsname.h>
#include <unistd.h>

#include "base/host.h"
#include "build_commit.h"
#include "device/libraries.h"
#include "run/kernel_files.h"

const char *gb_working_commit(void) {
    char commit[64] = "";
    FILE *git = popen("git describe --always --dirty --abbrev=40 --exclude='*' 2>/dev/null", "re");
    bool is_known = git && fgets(commit, sizeof commit, git);
    if (git)
        pclose(git);
    return gb_intern("%s", is_known ? g_strchomp(commit) : "");
}

static char *driver_variables(void) {
    json_auto_t *object = json_object();
    for (char **variable = environ; *variable; variable++) {
        const char *equals = strchr(*variable, '=');
        if (!equals || !gb_is_driver_variable(*variable))
            continue;
        g_autofree char *name = g_strndup(*variable, equals - *variable);
        json_object_set_new(object, name, json_string(equals + 1));
    }
    return json_dumps(object, JSON_COMPACT | JSON_SORT_KEYS);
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

gb_status gb_describe_run(const gb_run_request *request, gb_digest selection, gb_run_record *run) {
    char affinity[512];
    struct utsname names;
    gb_host_affinity(affinity, sizeof affinity);
    uname(&names);
    *run = (gb_run_record){
        .label = request->label,
        .command = gb_intern_owned(gb_shell_words((const char *const *)request->argv)),
        .working_directory = gb_intern_owned(getcwd(NULL, 0)),
        .working_commit = gb_working_commit(),
        .version = GB_VERSION,
        .build_commit = GB_BUILD_COMMIT,
        .compiler = GB_COMPILER,
        .compiler_flags = GB_FLAGS,
        .host = g_get_host_name(),
        .system = gb_intern("%s %s %s", names.sysname, names.release, names.machine),
        .processor = gb_intern("%s", gb_host_processor().name),
        .affinity = gb_intern("%s", affinity),
        .environment = gb_intern_owned(driver_variables()),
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
        run->selection = gb_intern("%s", digest_of_method(selection.hex, run).hex);
    return GB_OK;
}
