#include "algorithms/lm/lm.h"
#include "base/params.h"
#include "fuzz.h"

gb_status fuzz_read_graph(const char *path, gb_digest *digest) {
    gb_case problem = {.params = gb_preset_values(lm_algorithm.params)};
    char note[GB_NOTE_SIZE];
    gb_status status = lm_read(&problem, path, note);
    fuzz_require(status || !lm_derive(&problem), "every vertex gets a role");
    for (int i = 0; i < GB_MAX_INPUTS; i++) {
        if (!status && problem.inputs[i].mapping)
            *digest = gb_digest_extend(*digest, gb_digest_array(&problem.inputs[i].array).hex);
        gb_input_free(&problem.inputs[i]);
        gb_input_free(&problem.derived[i]);
    }
    return status;
}
