/* A source, as far as the suite that `gpubench new` writes for it. */
#include <string.h>

#include "fuzz.h"
#include "io/lines.h"
#include "kernel/algorithm.h"

static gb_status read_source(const char *path, gb_digest *digest) {
    g_autofree char *text = NULL, *suite = NULL;
    if (gb_read_text_file(path, 1 << 20, &text) || gb_scaffold_suite(path, text, NULL, &suite))
        return gb_failure();
    *digest = gb_digest_bytes(suite, strlen(suite));
    return GB_OK;
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    fuzz_text(read_source, "source.cu", bytes, size);
    return 0;
}
