/* The stages of a case. Each has one colour in all the case's charts. */
#ifndef GB_CHARTS_PALETTE_H
#define GB_CHARTS_PALETTE_H

#include "report/charts/kinds.h"

enum { GB_NAMED_STAGES = GB_STAGE_COLOURS - 1 };

/* Those that have a colour of their own, in the order in which they run. */
typedef struct {
    const char *names[GB_NAMED_STAGES];
    size_t count;
} gb_palette;

gb_palette gb_palette_of(const gb_study_case *problem);

/* Also adds the stage's key to the chart. */
gb_style gb_palette_style(gb_chart *chart, const gb_palette *colours, const char *stage);

/* Over the iterations. */
double gb_stage_total(const gb_profile *profile, int stage);
double gb_all_stages_total(const gb_profile *profile);

bool gb_has_stages(const gb_entry *entry);

/* Whether an entry has stages and meets the condition. */
bool gb_any_stages(const gb_study_case *problem, bool (*condition)(const gb_entry *));

#endif
