/* The binary formats, which differ only in their headers. */
#include <string.h>

#include "fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    static const uint8_t zeros[8];
    const char *name = size > 0 && *bytes == 0x93                       ? "values.npy"
                       : size >= 2 && memcmp(bytes, "PK", 2) == 0       ? "values.npz"
                       : size >= 16 && memcmp(bytes + 8, zeros, 8) == 0 ? "values.bin"
                       : size >= 4 && bytes[2] == 0                     ? "values.fvecs"
                                                                        : "values.f32";
    fuzz_bytes(fuzz_read_matrix, name, bytes, size);
    return 0;
}
