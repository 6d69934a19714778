#include "report/series.h"

#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "report/escape.h"
#include "report/stored.h"

enum { LONGEST_RUN_NAME = 24, DASH_TYPES = 5 };
enum { CIRCLE = 7, SQUARE = 5, TRIANGLE = 9, DIAMOND = 13 }; /* gnuplot's point types */

/* Okabe and Ito's colours, which colour-blind readers can tell apart, then some of Paul Tol's.
 * They follow from the device's id alone, so they hold across plots and runs. */
static void choose_style(const char *device, gb_series *series) {
    static const struct {
        const char *backend, *colours[4];
        int point_type;
    } styles[] = {
        {"reference", {"#000000"}, SQUARE},
        {"cpu", {"#E69F00"}, DIAMOND},
        {"opencl", {"#CC79A7", "#0072B2", "#56B4E9", "#332288"}, TRIANGLE},
        {"cuda", {"#009E73", "#D55E00", "#999933", "#882255"}, CIRCLE},
    };
    size_t length = strcspn(device, ":");
    size_t index = device[length] ? strtoul(device + length + 1, NULL, 10) % 4 : 0;
    series->colour = "#777777";
    series->point_type = CIRCLE;
    for (size_t i = 0; i < sizeof styles / sizeof *styles; i++) {
        if (strncmp(device, styles[i].backend, length) == 0 && styles[i].colours[index]) {
            series->colour = styles[i].colours[index];
            series->point_type = styles[i].point_type;
        }
    }
}

static char *as_one_line(char *text) {
    char *line = gb_escape_terminal(text);
    free(text);
    return line;
}

static char *device_label(gb_rows *result, const char *run_name) {
    char *device = as_one_line(gb_device_label(result));
    if (!run_name)
        return device;
    char *run = gb_escape_terminal(run_name);
    gb_shorten_text(run, LONGEST_RUN_NAME);
    char *label = gb_format("%s (%s)", device, run);
    free(run);
    free(device);
    return label;
}

static char *remark(gb_rows *result) {
    const char *status = gb_row_text(result, "status");
    if (strcmp(status, gb_result_name(GB_RESULT_OK)) != 0)
        return gb_escape_terminal(status);
    return gb_row_integer(result, "median_ns") > 0 ? NULL : gb_format("ok, not timed");
}

static gb_status read_iterations(gb_store *store, gb_rows *result, gb_list *iterations) {
    gb_rows *rows =
        gb_store_query(store, GB_QUERY_ITERATIONS, gb_row_integer(result, "measurement_id"));
    while (gb_rows_next(rows)) {
        const gb_iteration_time time = {.iteration = gb_row_integer(rows, "iteration"),
                                        .median = gb_row_integer(rows, "median_ns")};
        if (time.median > 0)
            gb_list_add(iterations, &time);
    }
    return gb_rows_close(rows);
}

/* Equal names on different inputs are different cases. A case too large to make has no digest. */
static gb_case_series *find_case(gb_list *cases, gb_rows *result) {
    const char *digest = gb_row_text(result, "input_digest");
    char *name = gb_escape_terminal(gb_row_text(result, "case"));
    gb_case_series *problem = NULL;
    for (size_t i = 0; i < cases->count && !problem; i++) {
        gb_case_series *known = (gb_case_series *)cases->items + i;
        bool same_input =
            !digest || !known->input_digest || strcmp(digest, known->input_digest) == 0;
        if (same_input && strcmp(name, known->name) == 0)
            problem = known;
    }
    if (problem)
        free(name);
    else
        problem = gb_list_add(
            cases, &(gb_case_series){.name = name, .series = {.item_size = sizeof(gb_series)}});
    if (digest && !problem->input_digest)
        problem->input_digest = gb_format("%s", digest);
    return problem;
}

/* After the last series of the same variant and device, else of the same variant, else of all. */
static void insert_series(gb_list *list, const gb_series *series) {
    size_t place = list->count;
    bool found_device = false;
    gb_list_add(list, NULL);
    gb_series *all = list->items;
    for (size_t i = 0; i + 1 < list->count; i++) {
        bool same_device = strcmp(all[i].device_id, series->device_id) == 0;
        if (strcmp(all[i].variant, series->variant) == 0 && (same_device || !found_device)) {
            place = i + 1;
            found_device = same_device;
        }
    }
    memmove(&all[place + 1], &all[place], (list->count - 1 - place) * sizeof *all);
    all[place] = *series;
}

typedef struct {
    const char *run_name;
    int run_index;
    gb_list *cases;
} gathering;

static gb_status add_series(gb_store *store, gb_rows *result, void *context) {
    const gathering *run = context;
    gb_series series = {
        .variant = as_one_line(gb_variant_label(result)),
        .device = device_label(result, run->run_name),
        .remark = remark(result),
        .dash_type = run->run_index % DASH_TYPES + 1,
        .median = gb_row_integer(result, "median_ns"),
        .median_low = gb_row_integer(result, "median_low_ns"),
        .median_high = gb_row_integer(result, "median_high_ns"),
        .iterations = {.item_size = sizeof(gb_iteration_time)},
    };
    if (series.median_low <= 0 || series.median_high <= 0)
        series.median_low = series.median_high = series.median;
    gb_copy_text(series.device_id, sizeof series.device_id, gb_row_text(result, "device"));
    choose_style(series.device_id, &series);
    /* Every second run has hollow points. */
    series.point_type -= run->run_index % 2;
    gb_status status = series.remark ? GB_OK : read_iterations(store, result, &series.iterations);
    insert_series(&find_case(run->cases, result)->series, &series);
    return status;
}

gb_status gb_gather_series(const gb_selection *selection, const char *run_name, int run_index,
                           gb_list *cases) {
    gathering run = {.run_name = run_name, .run_index = run_index, .cases = cases};
    return gb_visit_results(selection, add_series, &run);
}

void gb_free_series(gb_list *cases) {
    gb_case_series *problem = cases->items;
    for (size_t i = 0; i < cases->count; i++, problem++) {
        gb_series *series = problem->series.items;
        for (size_t j = 0; j < problem->series.count; j++, series++) {
            free(series->variant);
            free(series->device);
            free(series->remark);
            gb_list_free(&series->iterations);
        }
        gb_list_free(&problem->series);
        free(problem->name);
        free(problem->input_digest);
    }
    gb_list_free(cases);
}

size_t gb_variant_end(const gb_case_series *problem, size_t first) {
    const gb_series *series = problem->series.items;
    size_t end = first + 1;
    while (end < problem->series.count && strcmp(series[end].variant, series[first].variant) == 0)
        end++;
    return end;
}
