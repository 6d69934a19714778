#include "gate/side.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/files.h"
#include "base/host.h"
#include "run/progress.h"
#include "run/serve.h"

enum { LONGEST_LOG = 64 << 20, SHOWN_LOG = 2000 };

static const char *with(const char *line, const char *option, const char *value) {
    return value ? gb_join(line, " ", GB_QUOTED(option, value)) : line;
}

const char *gb_side_command(const gb_side *side, const gb_measurement_record *row) {
    gb_selector selector =
        row ? (gb_selector){row->problem.name, row->variant, row->device->id} : side->selector;
    g_autofree char *self = realpath("/proc/self/exe", NULL);
    const char *line =
        gb_join(side->command ? side->command : GB_QUOTED(self ? self : "gpubench"), " ",
                side->replayed ? GB_QUOTED("replay", side->replayed, "--processes", "1") : "run");
    line = gb_join(line, " ", side->options);
    line = with(line, "--shard", row ? NULL : side->run->typed.shard);
    line = with(line, "--case", selector.case_glob);
    line = with(line, "--variant", selector.variants);
    return with(line, "--device", selector.devices);
}

/* Its run lies in a database of its own: the command may be another version, which must not upgrade
 * the user's. Its cache's path is absolute, since the command may change its directory. */
static gb_status start(gb_side *side, const gb_measurement_record *only, const char *option,
                       const char *value) {
    const char *command = side->command ? side->command : "";
    g_autofree char *path = gb_cache_path(
        "sides", gb_intern("%s-%.8s", side->role, gb_digest_bytes(command, strlen(command)).hex));
    g_autofree char *cache = g_canonicalize_filename(path, NULL);
    if (gb_make_folders(cache) || gb_temporary_folder(&side->folder))
        return gb_failure();
    const char *folder = GB_QUOTED(side->folder);
    g_autofree char *line = g_strdup_printf(
        "export GPUBENCH_CACHE=%s%s; exec 2>%s/log\n%s --side=%d --db %s/run.db", GB_QUOTED(cache),
        only                  ? " " GB_PARTIAL_RUN "=1"
        : side->shares_memory ? " " GB_SHARES_MEMORY "=1"
                              : "",
        folder, with(gb_side_command(side, only), option, value), GB_SIDE_PROTOCOL, folder);
    return gb_spawn("/bin/sh", (const char *[]){"sh", "-c", line, NULL}, environ,
                    GB_ON_STDIN_AND_STDOUT, &side->child);
}

gb_status gb_side_start(gb_side *side) {
    return start(side, NULL, "--compile-only", side->run->architecture);
}

/* The next line of the protocol without its mark, or NULL at the end. A script around the command
 * may print others. The caller frees it. */
static char *next_line(gb_side *side) {
    g_autofree char *line = NULL;
    for (size_t size = 0; getline(&line, &size, side->child.replies) > 0;) {
        const char *mark = strstr(line, GB_SIDE_MARK);
        if (mark)
            return g_strchomp(g_strdup(mark + strlen(GB_SIDE_MARK)));
    }
    return NULL;
}

/* Without its channel a side ends at once. Gives the exit status as a shell does. */
static int hang_up(gb_side *side) {
    int ending = 0;
    if (side->child.id)
        shutdown(side->child.socket, SHUT_RD);
    gb_child_wait(&side->child, INT64_MAX, &ending);
    return WIFEXITED(ending) ? WEXITSTATUS(ending) : 128 + WTERMSIG(ending);
}

static gb_status fail_with_log(const gb_side *side, int code) {
    g_autofree char *text = NULL;
    size_t size = 0;
    gb_read_file(gb_intern("%s/log", side->folder), LONGEST_LOG, &text, &size);
    while (text && size && text[size - 1] == '\n')
        text[--size] = '\0';
    /* A shell gives 126 or 127 for a command that it cannot start. */
    return gb_fail(code == 2 || code == 126 || code == 127 ? GB_BAD_INPUT : GB_FAILED,
                   "the %s's command did not finish its run, and exited with %d:\n%s", side->role,
                   code, text ? text + (size > SHOWN_LOG ? size - SHOWN_LOG : 0) : "");
}

static gb_status fail_on(gb_side *side, const char *line) {
    return line ? gb_fail(GB_FAILED, "the %s said \"%.80s\", which this gate does not expect",
                          side->role, line)
                : fail_with_log(side, hang_up(side));
}

/* Whether the line is the word and then so many numbers. */
static bool says(const char *line, const char *word, size_t count, double *numbers) {
    g_auto(GStrv) words = g_strsplit(line ? line : "", " ", -1);
    bool fits = g_strv_length(words) == count + 1 && g_str_equal(words[0], word);
    for (size_t i = 0; i < count && fits; i++) {
        char *end = NULL;
        numbers[i] = g_ascii_strtod(words[i + 1], &end);
        fits = end > words[i + 1] && !*end && isfinite(numbers[i]) && numbers[i] >= 0;
    }
    return fits;
}

static gb_status await_greeting(gb_side *side) {
    g_autofree char *line = next_line(side);
    double version = 0;
    if (says(line, "hello", 1, &version))
        return version == GB_SIDE_PROTOCOL
                   ? GB_OK
                   : gb_fail(GB_BAD_INPUT,
                             "the %s speaks version %g of the gate's protocol, and this gpubench "
                             "%d: upgrade the older one",
                             side->role, version, GB_SIDE_PROTOCOL);
    if (line)
        return fail_on(side, line);
    int code = hang_up(side);
    gb_status status = fail_with_log(side, code);
    return code == GB_EXIT_USAGE
               ? gb_fail(status,
                         "%s\nA gpubench that does not know --side, such as 0.1.0, is too old for "
                         "a live gate. Start the %s's plug-ins or kernels with this one, as in "
                         "'gpubench --plugin old.so'; or store a run of each with --processes 10, "
                         "and give them to \"gpubench compare\".",
                         gb_error_message(), side->role)
               : status;
}

gb_status gb_side_await_checks(gb_side *side) {
    if (await_greeting(side))
        return gb_failure();
    for (;;) {
        g_autofree char *line = next_line(side);
        double place[2];
        if (says(line, "checked", 0, NULL))
            return gb_store_open_run(gb_intern("%s/run.db", side->folder), "1", &side->checked);
        if (!says(line, "checking", 2, place))
            return fail_on(side, line);
        gb_progress_step("the %s: case %.0f of %.0f, without timing", side->role, place[0],
                         place[1]);
    }
}

void gb_side_request(gb_side *side, const char *request) {
    g_autofree char *line = g_strdup_printf("%s\n", request);
    gb_child_send(&side->child, line, strlen(line));
}

gb_status gb_side_listen(gb_side *side, gb_side_reply *reply) {
    g_autofree char *line = next_line(side);
    double numbers[4];
    if (says(line, "ready", 1, numbers))
        *reply = (gb_side_reply){GB_SIDE_READY, .compile = numbers[0]};
    else if (says(line, "time", 4, numbers))
        *reply = (gb_side_reply){GB_SIDE_TIME, .span = numbers[0], .host_span = numbers[1],
                                 .processor_time = numbers[2], .tick = numbers[3]};
    else if (says(line, "closed", 1, numbers) && numbers[0] <= GB_RESULT_UNSUPPORTED)
        *reply = (gb_side_reply){GB_SIDE_CLOSED, .result = (gb_result)numbers[0]};
    else
        return fail_on(side, line);
    return GB_OK;
}

gb_status gb_side_end(gb_side *side) {
    gb_side_request(side, "end");
    g_autofree char *line = next_line(side);
    if (line)
        return fail_on(side, line);
    int code = hang_up(side);
    gb_run_record record;
    g_autoptr(GArray) measurements = NULL;
    bool is_whole = !gb_load_run(side->checked, &record) && *record.ended &&
                    !gb_load_stored(side->checked, &measurements) &&
                    !gb_has_hidden_failure(code, measurements);
    return is_whole ? GB_OK : fail_with_log(side, code);
}

gb_status gb_side_store(gb_side *side) {
    g_autofree char *command = gb_shell_words((const char *const *)side->run->argv);
    gb_run_record names = {side->label, command, .role = side->role};
    return gb_store_open(side->run->database, GB_STORE_WRITE, &side->pool.store)
               ? gb_failure()
               : gb_store_pool(side->checked, side->checked.id + 1, names, &side->pool);
}

gb_status gb_side_reproduce(const gb_side *side, const gb_measurement_record *row,
                            const char *folder) {
    gb_side again = {side->role, side->command, side->options, .replayed = side->replayed};
    bool failed = start(&again, row, "--repro", folder) || gb_side_await_checks(&again) ||
                  gb_side_end(&again);
    gb_status status = failed ? gb_failure() : GB_OK;
    gb_side_close(&again);
    return status;
}

void gb_side_close(gb_side *side) {
    hang_up(side);
    gb_close_run(&side->checked);
    gb_close_run(&side->pool);
    g_clear_pointer(&side->folder, gb_remove_folder);
}
