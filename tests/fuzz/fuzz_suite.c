/* A suite, as far as its list of cases. */
#include "algorithms/list.h"
#include "fuzz.h"
#include "plan/plan.h"

static gb_status read_suite(const char *path, gb_digest *digest) {
    g_autoptr(GArray) cases = gb_new_cases();
    gb_status status =
        gb_plan(gb_algorithms, &(gb_choice){.suites = path, .size = "default"}, cases);
    for (size_t i = 0; i < cases->len; i++)
        *digest = gb_digest_extend(*digest, g_array_index(cases, gb_planned_case, i).name);
    return status;
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    fuzz_text(read_suite, "suite.ini", bytes, size);
    return 0;
}
