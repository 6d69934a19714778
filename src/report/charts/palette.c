#include "report/charts/palette.h"

#include <math.h>
#include <string.h>

double gb_stage_total(const gb_profile *profile, int stage) {
    double total = 0;
    for (int i = 0; i < profile->iterations; i++)
        total += profile->stage_times[i * profile->stage_count + stage];
    return total;
}

double gb_all_stages_total(const gb_profile *profile) {
    double total = 0;
    for (int stage = 0; stage < profile->stage_count; stage++)
        total += gb_stage_total(profile, stage);
    return total;
}

bool gb_has_stages(const gb_entry *entry) {
    return !entry->remark && gb_all_stages_total(entry->profile) > 0;
}

/* If there are too many, those that take the largest share of some entry. */
gb_palette gb_palette_of(const gb_study_case *problem) {
    gb_list names = gb_new_memory(), shares = {.item_size = sizeof(double)};
    for (const gb_entry *entry = problem->entries; entry < problem->entries + problem->count;
         entry++) {
        const gb_profile *profile = entry->profile;
        for (int stage = 0; gb_has_stages(entry) && stage < profile->stage_count; stage++) {
            size_t index = gb_text_index(&names, profile->stages[stage]);
            double *share =
                index < shares.count ? (double *)shares.items + index : gb_list_add(&shares, NULL);
            *share = fmax(*share, gb_stage_total(profile, stage) / gb_all_stages_total(profile));
        }
    }
    gb_palette colours = {0};
    const double *share = shares.items;
    for (size_t i = 0; i < shares.count; i++) {
        size_t larger = 0;
        for (size_t j = 0; j < shares.count; j++)
            larger += share[j] > share[i] || (share[j] == share[i] && j < i);
        if (larger < GB_NAMED_STAGES)
            colours.names[colours.count++] = ((const char **)names.items)[i];
    }
    gb_list_free(&shares);
    gb_list_free(&names);
    return colours;
}

gb_style gb_palette_style(gb_chart *chart, const gb_palette *colours, const char *stage) {
    size_t index = 0;
    while (index < colours->count && strcmp(colours->names[index], stage) != 0)
        index++;
    gb_add_key(chart, index < colours->count ? stage : "other stages", gb_stage_style(index));
    return gb_stage_style(index);
}

bool gb_any_stages(const gb_study_case *problem, bool (*condition)(const gb_entry *)) {
    for (size_t i = 0; i < problem->count; i++)
        if (gb_has_stages(&problem->entries[i]) && condition(&problem->entries[i]))
            return true;
    return false;
}
