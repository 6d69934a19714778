/* A case over the runs of its database: a panel for each variant and device, with the levels and
 * changes that `history` finds. */
#include <math.h>
#include <string.h>

#include "plot/changes.h"
#include "plot/kinds/kinds.h"

enum { MOST_CHANGES_NAMED = 3 };

static const gb_style level_style = {GB_FAINT_INK, .dash = 1};
static const gb_style step_style = {GB_ALARM_INK, .dash = 2};

static bool steps_at(const gb_history *history, size_t index) {
    const gb_change *change = history->changes.items;
    for (size_t i = 0; i < history->changes.count; i++, change++)
        if (change->first == index && change->last == index)
            return true;
    return false;
}

static void add_levels(gb_chart *chart, gb_panel *panel, const gb_history *history) {
    size_t count = history->rows.count;
    gb_trace *levels = gb_add_trace(&panel->traces, GB_AS_GUIDE, level_style, "level");
    for (size_t i = 0; i < count; i++) {
        double x = (double)i, y = history->fitted[i];
        if (steps_at(history, i))
            gb_add_datum(levels, (gb_datum){.y = NAN});
        gb_add_datum(levels, (gb_datum){.x = i && !steps_at(history, i) ? x : x - 0.5, .y = y});
        if (i + 1 == count || steps_at(history, i + 1))
            gb_add_datum(levels, (gb_datum){.x = x + 0.5, .y = y});
        /* A scale of a tenth at least keeps noise from looking like change. */
        gb_axis_include(&panel->y, 0.95 * y);
        gb_axis_include(&panel->y, 1.05 * y);
    }
    gb_add_key(chart, "fitted level", level_style);
    for (size_t i = 0; i < count; i++) {
        if (!steps_at(history, i))
            continue;
        gb_trace *step = gb_add_trace(&panel->traces, GB_AS_GUIDE, step_style, "change point");
        gb_add_datum(step, (gb_datum){.x = (double)i - 0.5, .y = -1000 * history->fitted[i]});
        gb_add_datum(step, (gb_datum){.x = (double)i - 0.5, .y = 1000 * history->fitted[i]});
        gb_add_key(chart, "change point", step_style);
    }
}

static const char *changes_text(const gb_history *history, GPtrArray *memory) {
    size_t count = history->changes.count;
    size_t first = count > MOST_CHANGES_NAMED ? count - MOST_CHANGES_NAMED : 0;
    const char *text = first ? gb_keep_text(memory, "%zu changes, then ", first) : "";
    for (size_t i = first; i < count; i++)
        text = gb_keep_text(
            memory, "%s%s%s", text, i > first ? "; " : "",
            gb_history_change_text(history, (gb_change *)history->changes.items + i, memory));
    return count                                    ? text
           : history->rows.count < GB_LEAST_HISTORY ? "too few runs to tell"
                                                    : "no change found";
}

static void add_series(gb_chart *chart, const gb_entry *entry, const gb_history *history) {
    size_t count = history->rows.count;
    bool by_commit = gb_history_has_commits(history);
    const char *place = by_commit ? "commit" : "run";
    chart->x_label =
        !chart->x_label || strcmp(chart->x_label, place) == 0 ? place : "run or commit";
    gb_panel *panel = gb_add_entry_panel(chart, entry);
    panel->title = entry->runless_label;
    panel->subtitle = changes_text(history, chart->memory);
    add_levels(chart, panel, history);
    gb_tic *tics = gb_keep(chart->memory, gb_new(count, sizeof *tics));
    panel->x = (gb_axis){.is_tight = true, .tics = tics, .tic_count = count};
    gb_axis_include(&panel->x, -0.5);
    gb_axis_include(&panel->x, (double)count - 0.5);
    gb_trace *times = gb_add_trace(&panel->traces, GB_Y_INTERVALS, panel->mark, panel->title);
    for (size_t i = 0; i < count; i++) {
        const gb_measurement_record *row = gb_measurement_at(&history->rows, i);
        double median = row->median;
        tics[i].value = (double)i;
        gb_copy_text(tics[i].text, sizeof tics->text, gb_history_place(history, i, by_commit).text);
        gb_add_datum(times,
                     (gb_datum){.x = (double)i,
                                .y = median,
                                .bottom = fmin(median, row->median_low),
                                .top = fmax(median, row->median_high),
                                .name = gb_keep_text(chart->memory, "run %s",
                                                     gb_history_place(history, i, false).text)});
    }
}

gb_status gb_chart_history(const gb_chart_job *job, const gb_study_case *problem) {
    gb_chart *chart = gb_add_case_chart(job, problem);
    chart->y = (gb_axis){.unit = GB_UNIT_TIME};
    chart->shares_x = chart->shares_y = false;
    chart->panel_width = 20;
    chart->panel_height = 14;
    chart->y_label = "median time";
    int least_runs = job->is_asked_for ? 2 : GB_LEAST_HISTORY;
    gb_status status = GB_OK;
    for (size_t i = 0; i < problem->count && !status; i++) {
        const gb_entry *entry = gb_grid_entry(problem, i);
        if (entry->record->figures.runs_of_variant < least_runs || !gb_is_newest(entry))
            continue;
        gb_history history;
        status = gb_entry_history(entry, &history);
        if (!status && (int)history.rows.count >= least_runs)
            add_series(chart, entry, &history);
        gb_history_free(&history);
    }
    gb_note_untimed(chart, problem->entries, problem->count, false);
    return status;
}
