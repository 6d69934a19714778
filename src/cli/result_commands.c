/* The commands that read and gather stored results. */
#include "cli/command.h"
#include "export/export.h"
#include "import/import.h"
#include "plot/plot.h"
#include "report/report.h"
#include "results/store.h"
#include "run/cluster.h"
#include "run/replay.h"
#include "run/run.h"

/* ---- runs, show and export ---- */

static const char *named_run(const gb_invocation *invocation) {
    return invocation->argument_count ? invocation->arguments[0] : "latest";
}

static gb_status list_runs(gb_invocation *invocation) {
    g_autoptr(gb_store) store = NULL;
    if (gb_store_open(invocation->database, GB_STORE_READ, &store))
        return gb_failure();
    return gb_print_runs(store, invocation->format, stdout);
}

static int asked[GB_DETAIL_COUNT];

static const struct poptOption show_options[] = {
    FILTER_OPTIONS,
    FLAG_OPTION("iterations", asked[GB_DETAIL_ITERATIONS], "the time of each iteration"),
    FLAG_OPTION("stages", asked[GB_DETAIL_STAGES], "the time of each stage within an iteration"),
    FLAG_OPTION("diffs", asked[GB_DETAIL_DIFFS],
                "each output's error against the reference, by iteration"),
    FLAG_OPTION("metrics", asked[GB_DETAIL_METRICS], "the metrics, by iteration"),
    FLAG_OPTION("workers", asked[GB_DETAIL_WORKERS],
                "each process's median, compile time, set-up and memory"),
    FLAG_OPTION("repetitions", asked[GB_DETAIL_REPETITIONS], "each repetition's span and clocks"),
    FLAG_OPTION("datapoints", asked[GB_DETAIL_DATAPOINTS], "every raw time"),
    POPT_TABLEEND,
};

static gb_status show(gb_invocation *invocation) {
    g_auto(gb_stored_run) run = {0};
    if (gb_store_open_run(invocation->database, named_run(invocation), &run))
        return gb_failure();
    gb_selector selector = gb_typed_selector();
    return gb_print_run(run, &selector, asked, invocation->format, stdout);
}

#define VALUES "time (default), GB/s, GFLOP/s, or ceiling for the share of it"

static gb_export_request wanted_export;
static const char *input;

static const struct poptOption export_options[] = {
    TEXT_OPTION("out", "FILE", wanted_export.path, "the file to write (default: standard output)"),
    FLAG_OPTION("datapoints", wanted_export.has_datapoints,
                "every raw time: as the csv, or added to the json"),
    TEXT_OPTION("value", "WHICH", wanted_export.value, "in markdown and latex: " VALUES),
    TEXT_OPTION("input", "FILE", input, "for an artifact: a moved input file, or its folder"),
    FILTER_OPTIONS,
    POPT_TABLEEND,
};

static gb_status export_run(gb_invocation *invocation) {
    const char *name = named_run(invocation);
    wanted_export.selector = gb_typed_selector();
    wanted_export.format = invocation->format_name ? invocation->format_name : "json";
    bool is_artifact = false;
    if (gb_check_export(&wanted_export, &is_artifact))
        return gb_failure();
    if (!is_artifact)
        return gb_export(invocation->database, name, &wanted_export);
    g_auto(gb_stored_run) run = {0};
    return gb_store_open_run(invocation->database, name, &run)
               ? gb_failure()
               : gb_write_artifact(run, gb_algorithms, input, wanted_export.path);
}

/* ---- plot and report ---- */

static gb_plot_request plots;
static const char *image = "svg", *size = "screen";

// clang-format off
#define CHART_OPTIONS \
    TEXT_OPTION("kind", "KIND,...", plots.charts.kinds, \
                "only these plots: fastest, time, speedup, scaling, heatmap, stages, " \
                "iterations, timeline, convergence, error, tradeoff, roofline, compare, " \
                "history; or all that suit"), \
    TEXT_OPTION("x", "NAME", plots.charts.x, \
                "the parameter or setting over which to plot scaling, or threads"), \
    TEXT_OPTION("y", "NAME", plots.charts.y, "a second one, for a heatmap"), \
    TEXT_OPTION("baseline", "NAME", plots.charts.baseline, \
                "what speed-ups are over: VARIANT, SETTING=VALUE, DEVICE or " \
                "'VARIANT SETTING=VALUE@DEVICE' (default: reference)"), \
    TEXT_OPTION("error", "WHICH", plots.charts.error, \
                "relative (default), absolute, ulps, or bound for the share of the bound")
// clang-format on

static const struct poptOption plot_options[] = {
    TEXT_OPTION("out", "DIR", plots.out, "the folder for the plots (default: results/plots)"),
    TEXT_OPTION("image", "FORMAT", image, "svg (default), png or pdf"),
    TEXT_OPTION("size", "SIZE", size,
                "screen (default), a paper's page or column, or a width such as 120mm"),
    TEXT_OPTION("title", "TEXT", plots.title, "replaces the titles; '' leaves them out"),
    TEXT_OPTION("time", "WHICH", plots.charts.time,
                "total (default), or kernel for the stages other than transfers"),
    TEXT_OPTION("value", "WHICH", plots.charts.value, VALUES),
    CHART_OPTIONS,
    FILTER_OPTIONS,
    POPT_TABLEEND,
};

static const gb_plot_request *plot_request(const gb_invocation *invocation, const char *usual_out) {
    plots.database = invocation->database;
    plots.runs = invocation->arguments;
    plots.run_count = invocation->argument_count;
    plots.selector = gb_typed_selector();
    plots.out = plots.out ? plots.out : usual_out;
    return &plots;
}

static gb_status plot(gb_invocation *invocation) {
    return gb_write_plots(plot_request(invocation, "results/plots"), image, size, stdout);
}

static const struct poptOption report_options[] = {
    TEXT_OPTION("out", "FILE", plots.out, "the file to write (default: results/report.html)"),
    TEXT_OPTION("title", "TEXT", plots.title, "the heading (default: the runs' names)"),
    CHART_OPTIONS,
    FILTER_OPTIONS,
    POPT_TABLEEND,
};

static gb_status report(gb_invocation *invocation) {
    return gb_write_report(plot_request(invocation, "results/report.html"), stdout);
}

/* ---- import and merge ---- */

static const char *label, *into;
static int is_same_program;

static const struct poptOption import_options[] = {
    TEXT_OPTION("label", "TEXT", label, "a name to find the run by"),
    TEXT_OPTION("into", "RUN", into, "check the results of peer scripts, and add them to this run"),
    FLAG_OPTION("same-program", is_same_program,
                "equal names are one benchmark, although the program has another name"),
    POPT_TABLEEND,
};

static gb_status import(gb_invocation *invocation) {
    if (invocation->argument_count == 0)
        return gb_fail(GB_BAD_INPUT, "import needs JSON files, one for each process");
    if (into && label)
        return gb_fail(GB_BAD_INPUT, "--label names a new run, and --into makes none");
    g_auto(gb_stored_run) run = {0};
    bool is_wrong = false;
    gb_run_record record = {label,
                            gb_intern_owned(gb_shell_words((const char *const *)invocation->argv)),
                            .working_commit = gb_working_commit()};
    gb_status status = into ? gb_import_peers(gb_algorithms, invocation->arguments,
                                              invocation->database, into, &run, &is_wrong)
                            : gb_import(invocation->arguments, is_same_program, record,
                                        invocation->database, &run);
    if (!status)
        status = gb_print_results(run, invocation->format, stdout);
    invocation->exit_status = is_wrong ? GB_EXIT_WRONG : GB_EXIT_OK;
    return status;
}

static gb_status merge(gb_invocation *invocation) {
    if (invocation->argument_count == 0)
        return gb_fail(GB_BAD_INPUT, "merge needs the databases to add to %s",
                       invocation->database);
    int of_the_runs = 0;
    return gb_merge(
        &(gb_merge_request){invocation->arguments, invocation->database, NULL, invocation->format},
        stdout, &of_the_runs);
}

const gb_command gb_result_commands[] = {
    {"runs", "list the stored runs", .example = "--db results/published/h100.db",
     .prints_results = true, .run = list_runs},
    {"show", "show a run's environment and results, or their details",
     .example = "latest --device cpu --stages", .arguments = "[ID|LABEL|latest|FILE.db:RUN]",
     .most_arguments = 1, .options = show_options, .prints_results = true, .run = show},
    {"export", "write a run (default: the latest) for a paper, a pull request or another tool",
     .example = "--format latex --value GFLOP/s --out table.tex", .arguments = "[RUN]",
     .most_arguments = 1, .options = export_options, .prints_results = true,
     .formats = "json (default), csv, markdown, latex, junit, gbench, github, bencher or artifact",
     .run = export_run},
    {"plot", "draw the plots that suit the runs (default: the latest), through gnuplot",
     .example = "--baseline TS=16 --image pdf --size column", .arguments = "[RUN...]",
     .most_arguments = INT_MAX, .options = plot_options, .run = plot},
    {"report", "write one HTML file about the runs (default: the latest)",
     .example = "before after --out change.html", .arguments = "[RUN...]",
     .most_arguments = INT_MAX, .options = report_options, .run = report},
    {"import", "store the JSON of Google Benchmark or nvbench as a run, or add peers to one",
     .example = "--label main benchmark.json", .arguments = "FILE...", .most_arguments = INT_MAX,
     .options = import_options, .prints_results = true, .run = import},
    {"merge", "add other databases' runs to this one, and join shards",
     .example = "results/jobs/*.db", .arguments = "FILE.db...", .most_arguments = INT_MAX,
     .prints_results = true, .run = merge},
    {0},
};
