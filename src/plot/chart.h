/* What a plot shows, whatever its size: either labelled rows along one axis, or panels with two. A
 * chart copies no text. A colour stands for a device, or for a variant where there is only one
 * device; in pale tones, for a stage. */
#ifndef GB_PLOT_CHART_H
#define GB_PLOT_CHART_H

#include "base/text.h"
#include "plot/axis.h"
#include "results/study.h"

/* gnuplot's point and dash types; 0 draws none. With neither, it is a filled box. */
typedef struct {
    const char *colour;
    int point, dash;
} gb_style;

#define GB_INK "#222222"
#define GB_FAINT_INK "#595959"
#define GB_ALARM_INK "#A50F15"
#define GB_BAND_COLOUR "#DDE7F1"

/* The colour and point follow from its device's id alone, so they hold across plots and runs. */
gb_style gb_entry_style(const gb_entry *entry);

/* The point and dash of an algorithm's variant, in any colour. */
gb_style gb_variant_style(int variant_index, const char *colour);

/* A colour and a point for a variant, where no device needs them. */
gb_style gb_variant_colour(int variant_index);

enum { GB_STAGE_COLOURS = 9 }; /* the last is for all further stages */
gb_style gb_stage_style(size_t index);

typedef enum {
    GB_AT_POINTS,   /* x and y; a y of NaN breaks the line */
    GB_X_INTERVALS, /* and left to right */
    GB_Y_INTERVALS, /* and bottom to top */
    GB_IN_BOXES,    /* left, right, bottom and top */
    GB_IN_FRAMED_BOXES,
    GB_IN_NAMED_BOXES, /* which show their names; on linear axes only */
    GB_AS_GUIDE,       /* a thin line, for which the axes make no room */
} gb_trace_kind;

typedef struct {
    double x, y, left, right, bottom, top;
    const char *name; /* for the data file, or NULL */
} gb_datum;

typedef struct {
    gb_trace_kind kind;
    gb_style style;
    const char *name; /* for the data file */
    GArray *data;     /* of gb_datum */
} gb_trace;

typedef struct {
    const char *title, *subtitle; /* may be NULL */
    gb_style mark;                /* before the title, if it has a colour */
    gb_axis x, y;
    GArray *traces;
} gb_panel;

/* A point with its interval, or a box from low to high. */
typedef struct {
    double value, low, high;
    gb_style style;
    const char *name;
} gb_mark;

typedef struct {
    const char *label;
    const char *short_label;  /* for a narrow page, which then has the legend; may be NULL */
    const char *value;        /* at the right; may be NULL */
    const char *ink;          /* of the value; NULL for the usual */
    bool is_heading, is_bold; /* the latter of its value */
    GArray *marks;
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
    bool is_summary;            /* a report has it among its findings */
    const gb_study_case *owner; /* the case that it is about, if it is about one */

    gb_axis x, y;                     /* the rows' axis, and the start of each panel's */
    bool has_own_x, has_own_y;        /* each panel; else they share it */
    double panel_width, panel_height; /* in ems: the least and the most */
    GArray *panels;

    double rule;                /* a line across the rows, unless 0 */
    double band_low, band_high; /* a shaded range behind them, unless 0 */
    GArray *rows;

    GArray *legend, *notes;
    GPtrArray *memory; /* the study's, for texts */
    GPtrArray *arrays; /* owns every GArray of the chart */
} gb_chart;

/* An empty array that owns its charts. */
GPtrArray *gb_new_charts(void);

/* Fills in what the start leaves at 0. The owner gives the subject and the title. */
gb_chart *gb_add_chart(GPtrArray *charts, const gb_study *study, gb_chart start);
GArray *gb_chart_array(const gb_chart *chart, size_t item_size);

/* A panel or a row is valid until the next is added. A trace is given as its data. */
gb_panel *gb_add_panel(gb_chart *chart, const char *title);
GArray *gb_add_trace(const gb_chart *chart, gb_panel *panel, gb_trace_kind kind, gb_style style,
                     const char *name);

static inline bool gb_is_boxes(gb_trace_kind kind) {
    return kind == GB_IN_BOXES || kind == GB_IN_FRAMED_BOXES || kind == GB_IN_NAMED_BOXES;
}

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
