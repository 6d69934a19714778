#include "fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    fuzz_text(fuzz_read_matrix, "matrix.mtx", bytes, size);
    return 0;
}
