#include "report/report.h"

#include <stdlib.h>

#include "base/files.h"
#include "report/sections.h"

extern const gb_embedded_file gb_embedded_style[];

static const struct {
    const char *id, *heading;
    gb_status (*write)(const gb_report *report);
} sections[] = {
    {"findings", "Findings", gb_html_findings},
    {"agreement", "Agreement", gb_html_agreement},
    {"plots", "Plots", gb_html_plots},
    {"tables", "Tables", gb_html_tables},
    {"environment", "Environment", gb_html_environment},
    {"method", "Method", gb_html_method},
    {"replay", "Replay", gb_html_replay},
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
    for (size_t i = 0; i < study->device_count; i++) {
        fputs("<li>", out);
        gb_html_device(study->devices[i], true, out);
        fputs("</li>", out);
    }
    fputs("</ul>\n<nav><ul class=\"flow\">", out);
    for (size_t i = 0; i < SECTION_COUNT; i++)
        gb_markup(out, "<li><a href=\"#%s\">%s</a></li>", sections[i].id, sections[i].heading);
    fputs("</ul></nav>\n</header>\n<main>\n", out);
}

static gb_status write_sections(const gb_report *report) {
    gb_status outcome = GB_OK;
    for (size_t i = 0; i < SECTION_COUNT; i++) {
        gb_markup(report->out, "<section id=\"%s\">\n<h2>%s</h2>\n", sections[i].id,
                  sections[i].heading);
        gb_status status = sections[i].write(report);
        if (status && status != GB_UNSUPPORTED)
            return status;
        outcome = status ? status : outcome;
        fputs("</section>\n", report->out);
    }
    fputs("</main>\n</body>\n</html>\n", report->out);
    return outcome;
}

static gb_status write_page(gb_study *study, const gb_chart_options *options, const char *title,
                            FILE *out) {
    g_autoptr(GPtrArray) charts = gb_new_charts();
    if (gb_make_charts(study, options, charts) || gb_study_load_convergence(study))
        return gb_failure();
    write_head(study, title, out);
    return write_sections(&(gb_report){study, charts, out});
}

static gb_status write_file(gb_study *study, const gb_plot_request *request, FILE *listing) {
    const char *path = request->out;
    if (study->entry_count == 0)
        return gb_fail(GB_BAD_INPUT, "there are no results to report");
    char *text = NULL;
    size_t size = 0;
    FILE *out = open_memstream(&text, &size);
    gb_status status = write_page(study, &request->charts, request->title, out);
    if (fclose(out))
        status = gb_fail(GB_FAILED, "there is not enough memory for the report");
    if (status == GB_UNSUPPORTED)
        gb_fail(status, "%s has no plots: %s", path, gb_error_message());
    bool is_written = (!status || status == GB_UNSUPPORTED) && !gb_write_file(path, text, size);
    if (is_written)
        fprintf(listing, "%s\n", path);
    free(text);
    return is_written ? status : gb_failure();
}

gb_status gb_write_report(const gb_plot_request *request, FILE *listing) {
    if (!*request->out)
        return gb_fail(GB_BAD_INPUT, "--out needs a file name");
    gb_study study;
    bool failed = gb_study_open(request->database, request->runs, request->run_count,
                                &request->selector, &study) ||
                  write_file(&study, request, listing);
    gb_study_close(&study);
    return failed ? gb_failure() : GB_OK;
}
