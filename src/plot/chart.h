/* What a plot shows, whatever its size: either labelled rows along one axis, or panels with two.
 * A chart copies no text. Its own lies in its memory, and the rest must outlive it. */
#ifndef GB_PLOT_CHART_H
#define GB_PLOT_CHART_H

#include <glib.h>

#include "base/alloc.h"
#include "plot/axis.h"
#include "plot/style.h"

typedef enum {
    GB_AT_POINTS,   /* x and y; a y of NaN breaks the line */
    GB_X_INTERVALS, /* and left to right */
    GB_Y_INTERVALS, /* and bottom to top */
    GB_IN_BOXES,    /* left, right, bottom and top */
    GB_IN_FRAMED_BOXES,
    GB_AS_GUIDE, /* a thin line, for which the axes make no room */
} gb_trace_kind;

typedef struct {
    double x, y, left, right, bottom, top;
    const char *name; /* for the data file, or NULL */
} gb_datum;

typedef struct {
    gb_trace_kind kind;
    gb_style style;
    const char *name; /* for the data file */
    gb_list data;     /* of gb_datum */
} gb_trace;

typedef struct {
    const char *title, *subtitle; /* may be NULL */
    gb_style mark;                /* before the title, if it has a colour */
    gb_axis x, y;
    gb_list traces;
} gb_panel;

/* A point with its interval, or a box from low to high. */
typedef struct {
    double value, low, high;
    gb_style style;
    const char *name;
} gb_mark;

typedef struct {
    const char *label;
    const char *short_label; /* for a narrow page, which then has the legend; may be NULL */
    const char *value;       /* at the right; may be NULL */
    const char *ink;         /* of the value; NULL for the usual */
    bool is_heading;
    gb_list marks;
} gb_chart_row;

typedef struct {
    const char *text;
    gb_style style;
} gb_key;

typedef struct {
    const char *text, *ink;
} gb_note;

typedef struct {
    const char *kind;    /* as --kind names it */
    const char *caption; /* what that kind shows, in a few words */
    const char *subject; /* a case, an algorithm or the like: it names the files */
    const char *variety; /* tells charts of one kind and subject apart; may be NULL */
    const char *title, *x_label, *y_label;
    const void *owner; /* the study's case that it is about, if it is about one */

    gb_axis x, y; /* the rows' axis, and the start of each panel's */
    bool shares_x, shares_y;
    double panel_width, panel_height; /* in ems: the least and the most */
    gb_list panels;

    double rule;                /* a line across the rows, unless 0 */
    double band_low, band_high; /* a shaded range behind them, unless 0 */
    gb_list rows;

    gb_list legend, notes;
    GPtrArray *memory;
} gb_chart;

/* An empty array that owns its charts. */
GPtrArray *gb_new_charts(void);
gb_chart *gb_add_chart(GPtrArray *charts, const char *subject, const char *title);

/* Each pointer is valid until the next item of its kind is added. */
gb_panel *gb_add_panel(gb_chart *chart, const char *title);
gb_trace *gb_add_trace(gb_list *traces, gb_trace_kind kind, gb_style style, const char *name);
bool gb_is_boxes(gb_trace_kind kind);
void gb_add_datum(gb_trace *trace, gb_datum datum);
void gb_free_traces(gb_list *traces);

void gb_add_heading(gb_chart *chart, const char *label);
gb_chart_row *gb_add_row(gb_chart *chart, const char *label);
void gb_add_mark(gb_chart *chart, gb_chart_row *row, gb_mark mark);

/* If several headings each have one row, and those have one label, that becomes the only heading
 * and the headings become the labels. */
void gb_fold_headings(gb_chart *chart);

/* A key with the text of an earlier one is passed over. */
void gb_add_key(gb_chart *chart, const char *text, gb_style style);
void gb_add_note(gb_chart *chart, const char *text, const char *ink);

#endif
