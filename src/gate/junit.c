/* A test for each finding, and one more for the gate as a whole, which can fail without any. */
#include <stdlib.h>
#include <string.h>

#include "format/escape.h"
#include "gate/findings.h"
#include "gate/print.h"

/* The element that says why a test did not pass, or NULL. */
static const char *element_for(gb_standing standing, bool is_expected) {
    if (standing != GB_PASSED)
        return standing == GB_REFUSED ? "failure" : "error";
    return is_expected ? "skipped" : NULL;
}

static const char *element_at(const gb_decision *decision, size_t index) {
    if (index == decision->count)
        return element_for(decision->standing, false);
    return element_for(decision->findings[index].standing, decision->findings[index].is_expected);
}

static size_t count_of(const gb_decision *decision, const char *wanted) {
    size_t count = 0;
    for (size_t i = 0; i <= decision->count; i++)
        count += element_at(decision, i) && strcmp(element_at(decision, i), wanted) == 0;
    return count;
}

static void print_test(const char *group, const char *name, const char *element,
                       const char *message, const char *details, FILE *out) {
    fputs("    <testcase classname=\"", out);
    gb_print_escaped(group, gb_escape_xml, out);
    fputs("\" name=\"", out);
    gb_print_escaped(name, gb_escape_xml, out);
    if (element)
        fprintf(out, "\">\n      <%s message=\"%s\">", element, message);
    else
        fprintf(out, "\">\n      <system-out>%s\n", message);
    gb_print_escaped(details, gb_escape_xml, out);
    fprintf(out, "</%s>\n    </testcase>\n", element ? element : "system-out");
}

static void print_finding(const gb_finding *finding, const char *element, FILE *out) {
    const json_t *row = gb_pair_row(finding->pair);
    char *label = gb_finding_label(finding), *details = gb_finding_details(finding);
    char *name =
        gb_format("%s %s %s", gb_fetched_text(row, "name"), label, gb_fetched_text(row, "device"));
    char *verdict = gb_finding_verdict(finding);
    print_test(gb_fetched_text(row, "algorithm"), name, element, verdict, details, out);
    free(verdict);
    free(name);
    free(details);
    free(label);
}

void gb_print_decision_junit(const gb_decision *decision, FILE *out) {
    fprintf(out,
            "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites>\n  <testsuite "
            "name=\"gpubench gate\" "
            "tests=\"%zu\" failures=\"%zu\" errors=\"%zu\" skipped=\"%zu\">\n",
            decision->count + 1, count_of(decision, "failure"), count_of(decision, "error"),
            count_of(decision, "skipped"));
    for (size_t i = 0; i < decision->count; i++)
        print_finding(&decision->findings[i], element_at(decision, i), out);
    char remarks[4096] = "";
    for (size_t i = 0; i < decision->remarks.count; i++)
        gb_append_text(remarks, sizeof remarks, "%s\n", ((char **)decision->remarks.items)[i]);
    print_test("gpubench", "gate", element_at(decision, decision->count), decision->summary,
               remarks, out);
    fputs("  </testsuite>\n</testsuites>\n", out);
}
