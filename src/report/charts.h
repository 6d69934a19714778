/* The kinds of plot. Each fills an open figure from one case's series. */
#ifndef GB_REPORT_CHARTS_H
#define GB_REPORT_CHARTS_H

#include "report/figure.h"
#include "report/series.h"

void gb_chart_times(gb_figure *figure, const gb_case_series *problem);

/* Only for a case that has some. */
bool gb_has_iterations(const gb_case_series *problem);
void gb_chart_iterations(gb_figure *figure, const gb_case_series *problem);

#endif
