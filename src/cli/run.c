#include <inttypes.h>
#include <signal.h>
#include <string.h>
#include <unistd.h>

#include "base/lifeline.h"
#include "base/text.h"
#include "cli/run_options.h"
#include "results/print.h"
#include "run/resume.h"

static int resumes;
static gb_run run;

static const struct poptOption options[] = {
    {"resume", 0, POPT_ARG_NONE, &resumes, 0,
     "complete RUN, or the newest unfinished run; with --suite, one like this if there is one",
     NULL},
    GB_INCLUDE_OPTIONS(gb_suite_options, NULL),
    GB_INCLUDE_OPTIONS(gb_measuring_options, NULL),
    POPT_TABLEEND,
};

static void on_interrupt(int number) {
    static const char advice[] = "\ngpubench: the finished results are stored, and \"gpubench run "
                                 "--resume\" adds the rest\n";
    if (run.store && write(STDERR_FILENO, advice, sizeof advice - 1) < 0)
        _exit(GB_EXIT_FAILED);
    signal(number, SIG_DFL);
    raise(number);
}

/* A shell ignores the signal for what it runs in the background, and that must stay so. */
static void explain_interrupts(void) {
    if (signal(SIGINT, on_interrupt) == SIG_IGN)
        signal(SIGINT, SIG_IGN);
}

static gb_status find_resumed(const gb_invocation *invocation, gb_run_request *request) {
    request->resumes = resumes;
    if (invocation->argument_count == 0)
        return GB_OK;
    gb_store *store = NULL;
    if (gb_store_open_run(invocation->database, invocation->arguments[0], &store,
                          &request->resumed_id))
        return gb_failure();
    bool is_elsewhere = strcmp(gb_store_path(store), invocation->database) != 0;
    gb_store_close(store);
    return is_elsewhere ? gb_fail(GB_BAD_INPUT, "with --suite, name the run's database by --db")
                        : GB_OK;
}

static gb_status restart(const gb_invocation *invocation, gb_stored_run stored,
                         const gb_run_record *record) {
    gb_list typed = gb_forwarded_options("");
    ((char **)typed.items)[typed.count - 1] =
        g_strdup_printf("--format=%s", invocation->format_name ? invocation->format_name : "table");
    gb_list_add(&typed, NULL);
    gb_status status = gb_restart_run(stored, record, typed.items);
    gb_free_texts(&typed);
    return status;
}

static gb_status resume_stored_command(gb_invocation *invocation) {
    gb_stored_run stored;
    gb_run_record record;
    gb_status status =
        gb_open_resumed_run(invocation->database, invocation->arguments[0], &stored, &record);
    if (!status && *record.ended) {
        fprintf(stderr, "gpubench: run %" PRId64 " is finished already\n", stored.id);
        invocation->exit_status = record.exit_status;
        status = gb_print_results(stored.store, stored.id, invocation->format, stdout);
    } else if (!status) {
        status = restart(invocation, stored, &record);
    }
    gb_store_close(stored.store);
    return status;
}

static gb_status run_command(gb_invocation *invocation) {
    bool is_side_of_gate = gb_hold_lifeline();
    if (invocation->argument_count && !resumes)
        return gb_fail_unexpected("run", invocation->arguments[0]);
    if (resumes && !gb_typed.choice.suites)
        return resume_stored_command(invocation);
    if (!gb_typed.choice.suites)
        return gb_fail(GB_BAD_INPUT, "run needs --suite; `gpubench list` shows the shipped ones");
    gb_run_request request = gb_default_request(invocation);
    request.devices = request.devices ? request.devices : "all";
    gb_status trouble = GB_OK;
    if (find_resumed(invocation, &request) || gb_apply_options(&gb_typed, &request, &trouble))
        return gb_failure();
    if (trouble && request.shard.count)
        return gb_fail(trouble,
                       "without all its plug-ins, this shard would get other shards' cases");
    if (!is_side_of_gate)
        explain_interrupts();
    gb_status status = gb_execute(&request, &run);
    status = gb_finish_run(&run, status, trouble, &invocation->exit_status);
    if (!status)
        status = gb_print_results(run.store, run.id, invocation->format, stdout);
    gb_store_close(run.store);
    run.store = NULL;
    return status && trouble == GB_FAILED ? gb_fail(trouble, "%s", gb_error_message()) : status;
}

const gb_command gb_run_command = {
    .name = "run",
    .summary = "check, time and store a suite's cases on the chosen devices",
    .arguments = "[--resume [RUN]]",
    .most_arguments = 1,
    .options = options,
    .prints_results = true,
    .run = run_command,
};
