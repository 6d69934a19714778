#include "runner/environment.h"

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

static void write_quoted(FILE *out, const char *word) {
    static const char harmless[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
                                   "0123456789_-+=.,:/@%";
    if (*word && word[strspn(word, harmless)] == '\0') {
        fputs(word, out);
        return;
    }
    fputc('\'', out);
    for (; *word; word++) {
        if (*word == '\'')
            fputs("'\\''", out);
        else
            fputc(*word, out);
    }
    fputc('\'', out);
}

static char *shell_command(int argc, char **argv) {
    char *command = NULL;
    size_t size = 0;
    FILE *out = open_memstream(&command, &size);
    for (int i = 0; i < argc; i++) {
        fputs(i ? " " : "", out);
        write_quoted(out, argv[i]);
    }
    fclose(out);
    return command;
}

/* Empty outside a git checkout. */
static void find_working_commit(char *commit, int size) {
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

gb_status gb_begin_run(const gb_run_request *request, gb_store *store, int64_t *run_id) {
    char commit[64], processor[128], affinity[512];
    find_working_commit(commit, sizeof commit);
    gb_host_cpu_field("model name", processor, sizeof processor);
    gb_host_affinity(affinity, sizeof affinity);
    struct utsname names = {0};
    uname(&names);
    char *system = gb_format("%s %s %s", names.sysname, names.release, names.machine);
    char *command = shell_command(request->argc, request->argv);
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
    };
    gb_status status = gb_store_begin_run(store, &record, run_id);
    free(environment);
    free(directory);
    free(command);
    free(system);
    return status;
}
