/* Algorithms, cases and variants keep the order in which they first ran. Devices have one order
 * whatever ran. */
#include "report/study_order.h"

#include <stdlib.h>
#include <string.h>

#include "report/keep.h"
#include "report/labels.h"

typedef struct {
    size_t ranks[3]; /* the first counts most */
    gb_entry entry;
} ranked_entry;

static int compare_devices(const char *a, const char *b) {
    static const char *const backends[] = {"reference", "cpu", "opencl", "cuda"};
    for (size_t i = 0; i < sizeof backends / sizeof *backends; i++) {
        bool has_a = strncmp(a, backends[i], strlen(backends[i])) == 0;
        bool has_b = strncmp(b, backends[i], strlen(backends[i])) == 0;
        if (has_a != has_b)
            return has_b - has_a;
    }
    return strverscmp(a, b);
}

static int compare_ranked(const void *left, const void *right) {
    const ranked_entry *a = left, *b = right;
    for (size_t i = 0; i < sizeof a->ranks / sizeof *a->ranks; i++)
        if (a->ranks[i] != b->ranks[i])
            return a->ranks[i] < b->ranks[i] ? -1 : 1;
    return compare_devices(a->entry.device, b->entry.device);
}

static int compare_first_entries(const void *a, const void *b) {
    return compare_devices((*(const gb_entry *const *)a)->device,
                           (*(const gb_entry *const *)b)->device);
}

/* Equal names on different inputs are different cases. A case too large to make has no digest. */
static size_t case_rank(gb_list *firsts, const gb_entry *entry) {
    for (size_t i = firsts->count; i-- > 0;) {
        const gb_entry **first = (const gb_entry **)firsts->items + i;
        const char *digest = (*first)->input_digest;
        if (strcmp(entry->case_name, (*first)->case_name) != 0 ||
            (*digest && *entry->input_digest && strcmp(digest, entry->input_digest) != 0))
            continue;
        if (!*digest)
            *first = entry;
        return i;
    }
    gb_list_add(firsts, &entry);
    return firsts->count - 1;
}

static void find_cases(gb_study *study) {
    ranked_entry *ranked = gb_new(study->entry_count, sizeof *ranked);
    gb_list algorithms = gb_new_memory(), firsts = gb_new_memory();
    for (size_t i = 0; i < study->entry_count; i++) {
        const gb_entry *entry = &study->entries[i];
        ranked[i] = (ranked_entry){
            {gb_text_index(&algorithms, entry->algorithm), case_rank(&firsts, entry), i}, *entry};
    }
    qsort(ranked, study->entry_count, sizeof *ranked, compare_ranked);
    study->algorithms =
        gb_keep(&study->memory, gb_new(algorithms.count, sizeof *study->algorithms));
    study->cases = gb_keep(&study->memory, gb_new(study->entry_count, sizeof *study->cases));
    for (size_t i = 0; i < study->entry_count; i++) {
        gb_entry *entry = &study->entries[i];
        *entry = ranked[i].entry;
        gb_study_algorithm *algorithm = &study->algorithms[ranked[i].ranks[0]];
        if (algorithm->entry_count++ == 0) {
            algorithm->name = entry->algorithm;
            algorithm->cases = &study->cases[study->case_count];
            algorithm->entries = entry;
        }
        if (algorithm->entry_count == 1 || ranked[i].ranks[1] != ranked[i - 1].ranks[1]) {
            algorithm->case_count++;
            study->cases[study->case_count++] =
                (gb_study_case){.name = entry->case_name,
                                .title = gb_keep(&study->memory, gb_case_title(entry->case_name)),
                                .entries = entry};
        }
        study->cases[study->case_count - 1].count++;
    }
    study->algorithm_count = algorithms.count;
    gb_list_free(&firsts);
    gb_list_free(&algorithms);
    free(ranked);
}

/* The runs of one variant stand together. */
static void order_case(const gb_study_case *problem, gb_list *variants, gb_list *labels) {
    ranked_entry *ranked = gb_new(problem->count, sizeof *ranked);
    for (size_t i = 0; i < problem->count; i++) {
        gb_entry *entry = &problem->entries[i];
        entry->variant_index = (int)gb_text_index(labels, entry->variant_label);
        ranked[i] = (ranked_entry){
            {gb_text_index(variants, entry->variant), (size_t)entry->variant_index}, *entry};
    }
    qsort(ranked, problem->count, sizeof *ranked, compare_ranked);
    for (size_t i = 0; i < problem->count; i++)
        problem->entries[i] = ranked[i].entry;
    free(ranked);
}

static void find_devices(gb_study *study) {
    gb_list ids = gb_new_memory(), firsts = gb_new_memory();
    for (const gb_entry *entry = study->entries; entry < study->entries + study->entry_count;
         entry++)
        if (gb_text_index(&ids, entry->device) == firsts.count)
            gb_list_add(&firsts, &entry);
    study->devices = gb_keep(&study->memory, firsts.items);
    study->device_count = firsts.count;
    qsort(study->devices, study->device_count, sizeof(gb_entry *), compare_first_entries);
    gb_list_free(&ids);
}

void gb_order_study(gb_study *study) {
    if (study->entry_count == 0)
        return;
    find_cases(study);
    for (size_t i = 0; i < study->algorithm_count; i++) {
        gb_list variants = gb_new_memory(), labels = gb_new_memory();
        for (size_t j = 0; j < study->algorithms[i].case_count; j++) {
            gb_label_entries(&study->algorithms[i].cases[j], &study->memory);
            order_case(&study->algorithms[i].cases[j], &variants, &labels);
        }
        gb_list_free(&labels);
        gb_list_free(&variants);
    }
    find_devices(study);
}
