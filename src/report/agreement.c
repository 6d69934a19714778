/* Which devices agree bit for bit: each pair of devices, and then each result's digest. */
#include <string.h>

#include "report/sections.h"

static bool has_promise(const gb_entry *entry, const char *promise) {
    return strcmp(entry->record->promise, promise) == 0;
}

static bool must_agree(const gb_entry *a, const gb_entry *b) {
    if (!(*a->record->digest || gb_entry_is_wrong(a)) ||
        !(*b->record->digest || gb_entry_is_wrong(b)))
        return false;
    return (has_promise(a, "exact") && has_promise(b, "exact")) ||
           (has_promise(a, "reproducible") && strcmp(a->record->variant, b->record->variant) == 0);
}

static bool agree(const gb_entry *a, const gb_entry *b) {
    return gb_entry_is_ok(a) && gb_entry_is_ok(b) &&
           strcmp(a->record->digest, b->record->digest) == 0;
}

typedef struct {
    size_t compared, agreeing; /* cases */
} agreement;

static agreement agreement_of(const gb_study *study, const char *one, const char *other) {
    agreement cases = {0};
    for (const gb_study_case *problem = study->cases; problem < study->cases + study->case_count;
         problem++) {
        const gb_entry *end = problem->entries + problem->count;
        bool is_compared = false, all_agree = true;
        for (const gb_entry *a = problem->entries; a < end; a++) {
            for (const gb_entry *b = problem->entries;
                 b < end && strcmp(a->record->device->id, one) == 0; b++) {
                if (strcmp(b->record->device->id, other) != 0 || !must_agree(a, b))
                    continue;
                is_compared = true;
                all_agree &= agree(a, b);
            }
        }
        cases.compared += is_compared;
        cases.agreeing += is_compared && all_agree;
    }
    return cases;
}

static void write_pairs(const gb_study *study, FILE *out) {
    fputs("<p>For each two devices, the cases in which all results that promise the same bits "
          "(<code>exact</code> and <code>reproducible</code>) have them.</p>\n",
          out);
    gb_html_open_table("grid", out);
    fputs("<tr><th></th>", out);
    for (size_t i = 0; i + 1 < study->device_count; i++) {
        fputs("<th>", out);
        gb_html_device(study->devices[i], false, out);
        fputs("</th>", out);
    }
    fputs("</tr>\n", out);
    for (size_t row = 1; row < study->device_count; row++) {
        fputs("<tr><th>", out);
        gb_html_device(study->devices[row], false, out);
        fputs("</th>", out);
        for (size_t column = 0; column < row; column++) {
            agreement cases = agreement_of(study, study->devices[row]->record->device->id,
                                           study->devices[column]->record->device->id);
            bool all = cases.agreeing == cases.compared;
            if (cases.compared)
                gb_markup(out, "<td class=\"%s\">%s %zu/%zu</td>", all ? "same" : "differs",
                          all ? "✓" : "✗", cases.agreeing, cases.compared);
            else
                fputs("<td class=\"faint\">none</td>", out);
        }
        fputs("</tr>\n", out);
    }
    gb_html_close_table(out);
}

static void write_digest(const gb_entry *entry, FILE *out) {
    const gb_study_case *problem = entry->problem;
    if (!gb_entry_is_ok(entry)) {
        gb_html_remark_cell(entry, out);
        return;
    }
    if (!*entry->record->digest) {
        gb_markup(out, "<td class=\"faint\">%s</td>", entry->record->promise);
        return;
    }
    bool has_equal = false, has_broken = false;
    for (const gb_entry *other = problem->entries; other < problem->entries + problem->count;
         other++) {
        has_equal |= other != entry && agree(entry, other);
        has_broken |= gb_entry_is_ok(other) && must_agree(entry, other) && !agree(entry, other);
    }
    char digest[8 + 1];
    gb_copy_text(digest, sizeof digest, entry->record->digest);
    gb_markup(out, "<td class=\"%s\" title=\"%s: %s\"><code>%s</code> %s</td>",
              has_broken  ? "differs"
              : has_equal ? "same"
                          : "",
              entry->record->promise, entry->record->digest, digest,
              has_broken  ? "✗"
              : has_equal ? "✓"
                          : "≈");
}

gb_status gb_html_agreement(const gb_report *report) {
    const gb_study *study = report->study;
    bool has_digests = false;
    for (size_t i = 0; i < study->entry_count; i++)
        has_digests |= *study->entries[i].record->digest != 0;
    if (!has_digests) {
        fputs("<p>No result has outputs to compare.</p>\n", report->out);
        return GB_OK;
    }
    if (study->device_count > 1)
        write_pairs(study, report->out);
    else
        fputs("<p>There is only one device.</p>\n", report->out);
    fputs("<details><summary>The digest of each result's outputs</summary>\n"
          "<p class=\"faint\">✓ another result of the case has the same bits; ≈ none has, and "
          "it kept its promise; ✗ it differs from one that should be the same.</p>\n",
          report->out);
    for (size_t i = 0; i < study->algorithm_count; i++)
        gb_html_matrix(report, &study->algorithms[i], write_digest);
    fputs("</details>\n", report->out);
    return GB_OK;
}
