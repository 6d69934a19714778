#include "compare/match.h"

#include <stdlib.h>
#include <strings.h>

/* In rising order of weight. */
static const char *const likenesses[] = {"device", "uuid", "platform", "input_digest", "hardware"};

enum { LIKENESSES = sizeof likenesses / sizeof *likenesses };

int gb_device_likeness(const json_t *a, const json_t *b) {
    int score = 1;
    for (int i = 0; i < LIKENESSES; i++)
        score += gb_fetched_agree(a, b, likenesses[i]) << i;
    return gb_fetched_agree(a, b, "backend") ? score : 0;
}

typedef struct {
    size_t rows[GB_SIDES];
    int likeness;
} proposal;

static int likest_first(const void *first, const void *second) {
    const proposal *a = first, *b = second;
    if (a->likeness != b->likeness)
        return b->likeness - a->likeness;
    int side = a->rows[GB_CANDIDATE] != b->rows[GB_CANDIDATE] ? GB_CANDIDATE : GB_BASELINE;
    return a->rows[side] < b->rows[side] ? -1 : 1;
}

/* From each case's name to the indices of its rows. */
static json_t *index_by_name(const json_t *rows) {
    json_t *index = json_object();
    for (size_t i = 0; i < json_array_size(rows); i++) {
        const char *name = gb_fetched_text(json_array_get(rows, i), "name");
        if (!json_object_get(index, name))
            json_object_set_new_nocheck(index, name, json_array());
        json_array_append_new(json_object_get(index, name), json_integer((json_int_t)i));
    }
    return index;
}

static bool is_variant(const json_t *row, const char *name) {
    return strcasecmp(gb_fetched_text(row, "variant"), name) == 0;
}

/* What the others are held to has nothing to be held to itself, but must not fail unseen. */
static bool is_sound_yardstick(const json_t *row, const char *against) {
    return against && gb_is_ok(row) &&
           (is_variant(row, against) || gb_fetched_is(row, "backend", "reference"));
}

static bool may_meet(const json_t *old, const json_t *new, const char *against) {
    if (against)
        return gb_fetched_agree(old, new, "device") && !is_variant(new, against);
    return gb_fetched_agree(old, new, "variant") && gb_fetched_agree(old, new, "settings") &&
           gb_fetched_agree(old, new, "backend");
}

static gb_list propose(json_t *const measured[GB_SIDES], const char *against) {
    gb_list proposals = {.item_size = sizeof(proposal)};
    json_t *index = index_by_name(measured[GB_BASELINE]);
    for (size_t i = 0; i < json_array_size(measured[GB_CANDIDATE]); i++) {
        const json_t *new = json_array_get(measured[GB_CANDIDATE], i);
        const json_t *namesakes = json_object_get(index, gb_fetched_text(new, "name"));
        for (size_t j = 0; j < json_array_size(namesakes); j++) {
            size_t place = json_integer_value(json_array_get(namesakes, j));
            const json_t *old = json_array_get(measured[GB_BASELINE], place);
            if (may_meet(old, new, against))
                gb_list_add(&proposals, &(proposal){{place, i}, gb_device_likeness(old, new)});
        }
    }
    json_decref(index);
    if (proposals.count)
        qsort(proposals.items, proposals.count, sizeof(proposal), likest_first);
    return proposals;
}

/* Leaves a likeness only to the proposals that are accepted. */
static void accept(gb_list *proposals, bool are_shared, bool *const is_taken[GB_SIDES]) {
    for (size_t i = 0; i < proposals->count; i++) {
        proposal *next = (proposal *)proposals->items + i;
        bool *old = &is_taken[GB_BASELINE][next->rows[GB_BASELINE]];
        bool *new = &is_taken[GB_CANDIDATE][next->rows[GB_CANDIDATE]];
        next->likeness = are_shared || !(*old || *new);
        *old |= next->likeness;
        *new |= next->likeness;
    }
    if (proposals->count)
        qsort(proposals->items, proposals->count, sizeof(proposal), likest_first);
}

gb_list gb_match_rows(json_t *const measured[GB_SIDES], const char *against) {
    const json_t *old = measured[GB_BASELINE], *new = measured[GB_CANDIDATE];
    bool *const is_taken[] = {gb_new(json_array_size(old), sizeof(bool)),
                              gb_new(json_array_size(new), sizeof(bool))};
    gb_list proposals = propose(measured, against), matches = {.item_size = sizeof(gb_match)};
    accept(&proposals, against, is_taken);
    const proposal *list = proposals.items;
    for (size_t i = 0, next = 0; i < json_array_size(new); i++) {
        const json_t *row = json_array_get(new, i);
        for (; next < proposals.count && list[next].likeness && list[next].rows[GB_CANDIDATE] == i;
             next++)
            gb_list_add(&matches,
                        &(gb_match){{json_array_get(old, list[next].rows[GB_BASELINE]), row}});
        if (!is_taken[GB_CANDIDATE][i] && !is_sound_yardstick(row, against))
            gb_list_add(&matches, &(gb_match){{NULL, row}});
    }
    for (size_t i = 0; i < json_array_size(old); i++)
        if (!is_taken[GB_BASELINE][i])
            gb_list_add(&matches, &(gb_match){{json_array_get(old, i), NULL}});
    gb_list_free(&proposals);
    free(is_taken[GB_BASELINE]);
    free(is_taken[GB_CANDIDATE]);
    return matches;
}
