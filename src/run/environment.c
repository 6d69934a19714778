#include "run/environment.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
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
    const gb_kernel_file *files = (const gb_kernel_file *)run->kernel_files->data;
    for (size_t i = 0; i < run->kernel_files->len; i++)
        digest = gb_digest_extend(
            gb_digest_extend(digest, *files[i].name == '/' ? "" : files[i].name), files[i].source);
    return digest;
}

gb_status gb_describe_run(const gb_run_request *request, gb_digest selection,
                          gb_environment *self) {
    *self = (gb_environment){.command = gb_shell_words((const char *const *)request->argv),
                             .directory = getcwd(NULL, 0),
                             .variables = driver_variables()};
    gb_find_working_commit(self->commit, sizeof self->commit);
    gb_copy_text(self->processor, sizeof self->processor, gb_host_processor().name);
    gb_host_affinity(self->affinity, sizeof self->affinity);
    uname(&self->names);
    self->system =
        g_strdup_printf("%s %s %s", self->names.sysname, self->names.release, self->names.machine);
    self->record = (gb_run_record){
        .label = request->label,
        .command = self->command,
        .working_directory = self->directory,
        .working_commit = self->commit,
        .version = GB_VERSION,
        .build_commit = GB_BUILD_COMMIT,
        .compiler = GB_COMPILER,
        .compiler_flags = GB_FLAGS,
        .host = self->names.nodename,
        .system = self->system,
        .processor = self->processor,
        .affinity = self->affinity,
        .environment = self->variables,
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
        .selection = self->selection.hex,
        .batch = getenv("GPUBENCH_BATCH"),
    };
    if (gb_read_kernel_files(request->kernel_folder, &self->record.kernel_files))
        return gb_failure();
    gb_add_suite_files(self->record.kernel_files);
    if (*selection.hex)
        self->selection = digest_of_method(selection.hex, &self->record);
    return GB_OK;
}

void gb_environment_free(gb_environment *self) {
    g_clear_pointer(&self->record.kernel_files, g_array_unref);
    free(self->variables);
    free(self->directory);
    free(self->command);
    free(self->system);
}
