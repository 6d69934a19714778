#include "fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    fuzz_text(fuzz_read_matrix, "table.csv", bytes, size);
    return 0;
}
