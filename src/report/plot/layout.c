#include "report/plot/layout.h"

#include <math.h>

#include "format/escape.h"

static double sample_width(const gb_page *page, gb_style style) {
    return page->font * (!style.dash ? 0.9 : style.dash == 1 ? 1.8 : 2.8);
}

static void draw_sample(gb_figure *figure, gb_style style, double x, double y) {
    double width = sample_width(figure->page, style);
    if (style.dash)
        gb_figure_line(figure, (gb_box){x, y, x + width, y}, style);
    if (style.point)
        gb_figure_point(figure, x + width / 2, y, style);
    if (!style.dash && !style.point)
        gb_figure_fill(figure, (gb_box){x, y - width / 2, x + width, y + width / 2}, style.colour);
}

void gb_lay_out_legend(gb_figure *figure, const gb_chart *chart) {
    const gb_page *page = figure->page;
    double margin = gb_page_margin(page), right = page->width - margin, x = margin, height = 0;
    const gb_key *key = chart->legend.items;
    for (size_t i = 0; i < chart->legend.count; i++, key++) {
        double indent = sample_width(page, key->style) + 0.4 * page->font;
        double width = indent + gb_text_pixels(key->text, page->font);
        /* Keys for shapes do not share a line with keys for colours. */
        bool turns_to_shapes =
            i > 0 && key->style.point && !key[-1].style.point && !key[-1].style.dash;
        if (x > margin && (x + width > right || turns_to_shapes)) {
            figure->bottom += height;
            x = margin;
        }
        draw_sample(figure, key->style, x, figure->bottom + gb_line_height(page) / 2);
        height = gb_figure_text(figure, key->text, x + indent, figure->bottom, right - x - indent,
                                (gb_lettering){0});
        x += width + page->font;
    }
    figure->bottom += height + (chart->legend.count ? 0.4 * page->font : 0);
}

/* The axis's label is centred on it, as far as the page allows. */
void gb_lay_out_footer(gb_figure *figure, const gb_chart *chart, double left, double right) {
    const gb_page *page = figure->page;
    double margin = gb_page_margin(page), width = page->width - 2 * margin;
    double half = fmin(gb_text_pixels(chart->x_label, page->font), width) / 2;
    double centre = fmax(margin + half, fmin((left + right) / 2, page->width - margin - half));
    figure->bottom += gb_figure_text(figure, chart->x_label, centre, figure->bottom, width,
                                     (gb_lettering){.alignment = GB_CENTRE});
    figure->bottom += chart->notes.count ? 0.4 * page->font : 0;
    const gb_note *note = chart->notes.items;
    for (size_t i = 0; i < chart->notes.count; i++, note++)
        figure->bottom += gb_figure_text(figure, note->text, margin, figure->bottom, width,
                                         (gb_lettering){.ink = note->ink});
}

static void describe_data(gb_figure *figure, const gb_chart *chart) {
    const char *const lines[][2] = {{"# ", chart->title},
                                    {"\n# x: ", chart->x_label},
                                    {"\n# y: ", chart->y_label ? chart->y_label : "the row"}};
    for (size_t i = 0; i < sizeof lines / sizeof *lines; i++) {
        fputs(lines[i][0], figure->data);
        gb_print_escaped(lines[i][1], gb_escape_terminal, figure->data);
    }
    fputs("\n# Times are in nanoseconds.\n", figure->data);
}

size_t gb_lay_out_chart(gb_figure *figure, const gb_chart *chart, size_t first) {
    const gb_page *page = figure->page;
    double margin = gb_page_margin(page);
    const char *title = page->title ? page->title : chart->title;
    describe_data(figure, chart);
    figure->bottom += gb_figure_text(figure, title, margin, figure->bottom,
                                     page->width - 2 * margin, (gb_lettering){.is_bold = true});
    figure->bottom += *title ? 0.4 * page->font : 0;
    return chart->panels.count ? gb_lay_out_panels(figure, chart, first)
                               : gb_lay_out_rows(figure, chart, first);
}
