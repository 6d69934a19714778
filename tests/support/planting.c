#include "support/planting.h"

#include <string.h>

#include "base/files.h"
#include "support/test.h"

int plant(const char *folder, const char *file, const char *anchor, const char *replacement) {
    const gb_embedded_file *original = gb_embedded_kernels;
    while (original->name && strcmp(original->name, file) != 0)
        original++;
    const char *found = original->name ? strstr(original->text, anchor) : NULL;
    if (!found) {
        fail_msg("cannot plant the fault: kernels/%s no longer has \"%s\"", file, anchor);
        return 0;
    }
    const char *before = text_of("%.*s", (int)(found - original->text), original->text);
    scratch_text(text_of("%s/%s", folder, file),
                 text_of("%s%s%s", before, replacement, found + strlen(anchor)));
    return count_of(before, "\n") + 1;
}
