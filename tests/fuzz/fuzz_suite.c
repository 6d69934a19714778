/* A suite, as far as its list of cases. */
#include "algorithms/list.h"
#include "base/files.h"
#include "fuzz.h"
#include "plan/plan.h"

/* For a [kernel] to name. */
static void write_sources(const char *suite) {
    static const char *const names[] = {"k.cl", "k.cu", "k.c", "r.py"};
    g_autofree char *folder = g_path_get_dirname(suite);
    GB_EACH (name, names, G_N_ELEMENTS(names)) {
        g_autofree char *path = g_build_filename(folder, *name, NULL);
        fuzz_require(gb_is_regular_file(path) || !gb_write_file(path, "", 0), "a source is saved");
    }
}

static gb_status read_suite(const char *path, gb_digest *digest) {
    write_sources(path);
    g_autoptr(GArray) cases = gb_new_cases();
    gb_status status =
        gb_plan(gb_algorithms, &(gb_choice){.suites = path, .size = "default"}, cases);
    for (size_t i = 0; i < cases->len; i++)
        *digest = gb_digest_extend(*digest, g_array_index(cases, gb_planned_case, i).name);
    gb_unload_plugins();
    return status;
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    fuzz_text(read_suite, "suite.ini", bytes, size);
    return 0;
}
