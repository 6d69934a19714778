#include "format/format.h"

#include <string.h>

static const char *const elements[] = {
    [GB_JUNIT_FAILURE] = "failure", [GB_JUNIT_ERROR] = "error", [GB_JUNIT_SKIPPED] = "skipped"};

static size_t count_of(gb_junit_outcome outcome, const gb_junit_test *tests, size_t count) {
    size_t found = 0;
    for (size_t i = 0; i < count; i++)
        found += tests[i].outcome == outcome;
    return found;
}

static void print_counts(const char *name, const gb_junit_test *tests, size_t count, FILE *out) {
    gb_markup(out, " name=\"%s\" tests=\"%zu\" failures=\"%zu\" errors=\"%zu\"", name, count,
              count_of(GB_JUNIT_FAILURE, tests, count), count_of(GB_JUNIT_ERROR, tests, count));
}

static void print_test(const gb_junit_test *test, FILE *out) {
    gb_markup(out, "    <testcase classname=\"%s\" name=\"%s\"", test->class_name, test->name);
    if (test->seconds > 0)
        fprintf(out, " time=\"%.12f\"", test->seconds);
    const char *element = elements[test->outcome];
    if (element)
        gb_markup(out, ">\n      <%s message=\"%s\">%s</%s>\n    </testcase>\n", element,
                  test->message, test->details, element);
    else if (test->message)
        gb_markup(out, ">\n      <system-out>%s\n%s</system-out>\n    </testcase>\n", test->message,
                  test->details);
    else
        fputs("/>\n", out);
}

static void print_suite(const gb_junit_test *tests, size_t count, FILE *out) {
    fputs("  <testsuite", out);
    print_counts(tests->suite, tests, count, out);
    /* Jenkins' schema has no such count for the root. */
    fprintf(out, " skipped=\"%zu\">\n", count_of(GB_JUNIT_SKIPPED, tests, count));
    for (size_t i = 0; i < count; i++)
        print_test(&tests[i], out);
    fputs("  </testsuite>\n", out);
}

void gb_print_junit(const char *title, const gb_junit_test *tests, size_t count, FILE *out) {
    fputs("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites", out);
    if (title)
        print_counts(title, tests, count, out);
    fputs(">\n", out);
    for (size_t first = 0, end = 0; first < count; first = end) {
        while (end < count && strcmp(tests[end].suite, tests[first].suite) == 0)
            end++;
        print_suite(tests + first, end - first, out);
    }
    fputs("</testsuites>\n", out);
}
