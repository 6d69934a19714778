#include "report/report.h"

#include <stdlib.h>

#include "base/files.h"

extern const gb_embedded_file gb_embedded_style[];

static const struct {
    const char *id, *heading;
    gb_section_writer *write; /* or else this, for each run */
    gb_run_writer *write_run;
    bool is_paragraph;
} sections[] = {
    {"findings", "Findings", .write = gb_html_findings},
    {"agreement", "Agreement", .write = gb_html_agreement},
    {"plots", "Plots", .write = gb_html_plots},
    {"tables", "Tables", .write = gb_html_tables},
    {"environment", "Environment", .write_run = gb_html_environment},
    {"method", "Method", .write_run = gb_html_method, .is_paragraph = true},
    {"replay", "Replay", .write_run = gb_html_replay, .is_paragraph = true},
};

enum { SECTION_COUNT = sizeof sections / sizeof *sections };

static void write_title(const gb_study *study, const char *title, FILE *out) {
    gb_markup(out, "%s", title ? title : "gpubench: ");
    for (size_t i = 0; i < study->run_count && !title; i++)
        gb_markup(out, "%s%s", i ? ", " : "", study->runs[i].name);
}

/* The policy forbids scripts and anything from outside the file. */
static void write_head(const gb_study *study, const char *title, FILE *out) {
    fputs("<!DOCTYPE html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n"
          "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
          "<meta http-equiv=\"Content-Security-Policy\" "
          "content=\"default-src 'none'; img-src data:; style-src 'unsafe-inline'\">\n<title>",
          out);
    write_title(study, title, out);
    fprintf(out, "</title>\n<style>\n%s</style>\n</head>\n<body>\n<header>\n<h1>",
            gb_embedded_style->text);
    write_title(study, title, out);
    gb_markup(out, "</h1>\n<p class=\"faint\">%zu result%s of %zu case%s</p>\n<ul class=\"flow\">",
              study->entry_count, gb_plural(study->entry_count), study->case_count,
              gb_plural(study->case_count));
    for (size_t i = 0; i < study->device_count; i++)
        gb_html_device("li", study->devices[i], true, out);
    fputs("</ul>\n<nav><ul class=\"flow\">", out);
    for (size_t i = 0; i < SECTION_COUNT; i++)
        gb_markup(out, "<li><a href=\"#%s\">%s</a></li>", sections[i].id, sections[i].heading);
    fputs("</ul></nav>\n</header>\n<main>\n", out);
}

static gb_status write_each_run(const gb_report *report, gb_run_writer *write, bool is_paragraph) {
    GB_EACH (run, report->study->runs, report->study->run_count) {
        if (report->study->run_count > 1)
            gb_markup(report->out, "<h3>%s</h3>\n", run->name);
        fputs(is_paragraph ? "<p>" : "", report->out);
        if (write(report->study, run, report->out))
            return gb_failure();
        fputs(is_paragraph ? "</p>\n" : "", report->out);
    }
    return GB_OK;
}

static gb_status write_sections(const gb_report *report) {
    gb_status outcome = GB_OK;
    for (size_t i = 0; i < SECTION_COUNT; i++) {
        gb_markup(report->out, "<section id=\"%s\">\n<h2>%s</h2>\n", sections[i].id,
                  sections[i].heading);
        gb_status status = sections[i].write ? sections[i].write(report)
                                             : write_each_run(report, sections[i].write_run,
                                                              sections[i].is_paragraph);
        if (status && status != GB_UNSUPPORTED)
            return status;
        outcome = status ? status : outcome;
        fputs("</section>\n", report->out);
    }
    fputs("</main>\n</body>\n</html>\n", report->out);
    return outcome;
}

gb_status gb_write_report(const gb_plot_request *request, FILE *listing) {
    const char *path = request->out;
    if (!*path)
        return gb_fail(GB_BAD_INPUT, "--out needs a file name");
    g_auto(gb_study) study = {0};
    g_autoptr(GPtrArray) charts = gb_new_charts();
    if (gb_study_open(request->database, request->runs, request->run_count, &request->selector,
                      &study))
        return gb_failure();
    if (study.entry_count == 0)
        return gb_fail(GB_BAD_INPUT, "there are no results to report");
    gb_chart_options options = request->charts;
    options.kinds = options.kinds ? options.kinds : "all";
    if (gb_make_charts(&study, &options, charts) || gb_study_load_convergence(&study))
        return gb_failure();
    g_autofree char *text = NULL;
    size_t size = 0;
    FILE *out = open_memstream(&text, &size);
    write_head(&study, request->title, out);
    gb_status status = write_sections(&(gb_report){&study, charts, out});
    if (fclose(out))
        status = gb_fail(GB_FAILED, "there is not enough memory for the report");
    if ((status && status != GB_UNSUPPORTED) || gb_write_file(path, text, size))
        return gb_failure();
    fprintf(listing, "%s\n", path);
    return status ? gb_fail(status, "%s has no plots: %s", path, gb_error_message()) : GB_OK;
}
