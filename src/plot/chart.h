/* What a plot shows, whatever its size: either labelled rows along one axis, or panels with two. A
 * chart copies no text. A colour stands for a device, or for a variant where there is only one
 * device; in pale tones, for a stage. */
#ifndef GB_PLOT_CHART_H
#define GB_PLOT_CHART_H

#include "base/text.h"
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

/* A colour, point and dash for an algorithm's variant. The reference's index is -1. */
gb_style gb_variant_style(int index);

typedef enum {
    GB_UNIT_NUMBER,
    GB_UNIT_WHOLE,
    GB_UNIT_TIME, /* nanoseconds */
    GB_UNIT_RATIO,
    GB_UNIT_CHANGE, /* a ratio, shown as a gain or loss in percent */
    GB_UNIT_PERCENT,
} gb_unit;

typedef struct {
    double value;
    const char *text;
} gb_tic;

typedef struct {
    gb_unit unit;
    bool is_log;
    bool from_zero;     /* of a linear axis */
    bool is_tight;      /* it ends at the data */
    size_t group;       /* the panels of one group share it */
    const gb_tic *tics; /* if given, it shows those of these that fit */
    size_t tic_count;

    bool has_values, has_zero; /* a log axis keeps a place apart for zero */
    double least, most;
} gb_axis;

/* Ignores what is not finite. */
void gb_axis_include(gb_axis *axis, double one, double other);
void gb_axis_merge(gb_axis *axis, const gb_axis *other); /* if the two are of one group */

typedef enum {
    GB_POINTS,      /* x and y; a y of NaN breaks the line */
    GB_GUIDE,       /* a thin line, for which the axes make no room */
    GB_X_INTERVALS, /* points, and left to right */
    GB_Y_INTERVALS, /* points, and bottom to top */
    GB_BOXES,       /* this and the rest: left, right, bottom and top */
    GB_FRAMED_BOXES,
    GB_NAMED_BOXES, /* which show their names at x and y; on linear axes only */
} gb_trace_kind;

typedef struct {
    double x, y, left, right, bottom, top;
    const char *name; /* for the data file, or NULL */
} gb_datum;

typedef struct {
    gb_trace_kind kind;
    gb_style style;
    const char *name;      /* for the data file */
    GArray *data;          /* of gb_datum */
    const char *variant;   /* of a line, which gb_arrange_lines gives its style and panel */
    const gb_entry *entry; /* any of that line's */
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
    const char *heading; /* stands once above the rows that share it; may be NULL */
    const char *label;
    const char *caption;     /* on its only mark, a pale box; may be NULL */
    const char *value, *ink; /* at the right; either may be NULL */
    bool is_bold;
    GArray *marks;
} gb_chart_row;

typedef struct {
    const char *text;
    gb_style style;
} gb_key;

typedef struct {
    const char *kind;    /* as --kind names it */
    const char *caption; /* what that kind shows, in a few words */
    const char *subject; /* a case, an algorithm or the like: it names the files */
    const char *variety; /* tells charts of one kind and subject apart; may be NULL */
    const char *title, *x_label, *y_label;
    bool is_summary;   /* a report has it among its findings */
    bool is_asked_for; /* then it is drawn even if it is dull */
    bool is_dull;

    struct gb_plots *plots;
    const gb_study *study;
    const gb_study_case *cases; /* that it is about */
    const gb_entry *entries;    /* theirs */
    size_t case_count, entry_count;
    const gb_study_case *owner; /* the case, if each has such a chart */

    gb_axis x, y;                     /* the rows' axis, and the start of each panel's */
    double panel_width, panel_height; /* in ems: the least and the most; 0 for the usual */
    double rule;                      /* a line across the rows, unless 0 */
    double band_low, band_high;       /* a shaded range behind them, unless 0 */
    GArray *panels, *rows, *lines, *legend, *notes;
    GPtrArray *images; /* once it is drawn: the names of its files, without their endings */
} gb_chart;

#define GB_EACH_ENTRY(entry, owner) GB_EACH (entry, (owner)->entries, (owner)->entry_count)

/* Adds a chart like this one, but empty, to an array that gb_free_chart frees. */
gb_chart *gb_add_chart(GPtrArray *charts, const gb_chart *like);
void gb_free_chart(void *freed);

/* These say what it is about, and give it its subject and title. */
void gb_chart_algorithm(gb_chart *chart, const gb_study_algorithm *algorithm);
void gb_chart_case(gb_chart *chart, const gb_study_case *problem);

/* An axis with a place for each text: 0, 1, 2 and so on. */
gb_axis gb_axis_of_texts(const gb_chart *chart, const GPtrArray *texts);

/* For the study's quantity. */
gb_axis gb_value_axis(const gb_study *study);

/* A panel or a row is valid until the next is added. */
gb_panel *gb_add_panel(gb_chart *chart, const char *title);
gb_panel *gb_add_entry_panel(gb_chart *chart, const gb_entry *entry);
gb_chart_row *gb_add_row(gb_chart *chart, const char *heading, const char *label);
void gb_add_mark(gb_chart *chart, gb_chart_row *row, gb_mark mark);

/* If the entry has no time, the value says why. */
gb_chart_row *gb_add_entry_row(gb_chart *chart, const gb_entry *entry, const char *heading,
                               const char *label);

/* Adds to the trace that has this name and style, or to a new one. */
GArray *gb_new_traces(void);
void gb_draw(GArray *traces, gb_trace trace, gb_datum datum);

/* A point whose colour is the device and whose shape the variant, which gets a key. */
void gb_draw_entry(gb_chart *chart, gb_panel *panel, const gb_entry *entry, double x, double y);

/* Lines are each of one variant on one device. The second call gives them keys and panels: a few
 * share one, and more get one for each variant. */
void gb_extend_line(gb_chart *chart, const char *variant, const gb_entry *entry, gb_datum datum);
void gb_arrange_lines(gb_chart *chart, gb_trace_kind kind);

/* A key with the text of an earlier one is passed over. */
void gb_add_key(gb_chart *chart, const char *text, gb_style style);
void gb_add_device_keys(gb_chart *chart); /* of the entries with a time, in the study's order */

/* Notes with the same text become one, "TEXT: a; b; and 3 more". The item may be NULL. */
typedef struct {
    const char *text, *ink;
    GPtrArray *items;
} gb_note;
void gb_add_note(gb_chart *chart, const char *text, const char *item);

/* Names an entry that has no time, under its remark. */
void gb_note_untimed(gb_chart *chart, const gb_entry *entry, const char *label);

/* It passed at a size that is never timed, so no chart misses it. */
bool gb_is_only_checked(const gb_entry *entry);
bool gb_is_charted(const gb_study_case *problem); /* unless all its entries did */

/* The case's entries for a grid: the reference comes last, so that devices line up in columns. */
const gb_entry *gb_grid_entry(const gb_chart *chart, size_t index);

/* ---- Drawing. Lengths are pixels, at 96 to the inch ---- */

enum { GB_IMAGE_SVG, GB_IMAGE_PNG, GB_IMAGE_PDF, GB_IMAGE_FORMATS };
extern const char *const gb_image_extensions[GB_IMAGE_FORMATS];

enum { GB_PAPER_FONT = 10, GB_SCREEN_FONT = 13 };

typedef struct {
    double width, font;
    int format;
    const char *title; /* replaces each chart's own, unless it is NULL */
    bool is_embedded;  /* in a report, without its script */
} gb_page;

/* Writes each chart's script and data into the folder, and draws its images, of which a long chart
 * has several. Gives GB_UNSUPPORTED if gnuplot is not installed. */
gb_status gb_render_charts(const GPtrArray *charts, const gb_page *page, const char *folder);

#endif
