/* Runs a target without libFuzzer, on each file named and on cuts of it. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/files.h"
#include "fuzz.h"

enum { CUTS = 16 };

int main(int argc, char **argv) {
    fuzz_require(argc > 1, "there are seeds");
    for (int i = 1; i < argc; i++) {
        char *bytes = NULL;
        size_t size = 0;
        fuzz_require(!gb_read_file(argv[i], 1 << 20, &bytes, &size), "a seed can be opened");
        fprintf(stderr, "%s\n", argv[i]);
        int64_t before = fuzz_files_read();
        LLVMFuzzerTestOneInput((const uint8_t *)bytes, size);
        fuzz_require((fuzz_files_read() == before) == (strstr(argv[i], "/refused_") != NULL),
                     "a seed is read, unless its name starts with refused_");
        for (size_t cut = 0; cut < CUTS; cut++)
            LLVMFuzzerTestOneInput((const uint8_t *)bytes, size * cut / CUTS);
        free(bytes);
    }
    return 0;
}
