#include "device/opencl_drivers.h"

#include <dlfcn.h>
#include <glob.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "base/files.h"
#include "base/host.h"
#include "base/text.h"

static void try_library(const char *library, const char *source, char *faults, size_t size) {
    /* It stays loaded, as those of the loader do: drivers do not survive being unloaded. */
    if (faults && !dlopen(library, RTLD_LAZY | RTLD_LOCAL))
        gb_append_text(faults, size, "%sthe OpenCL driver in %s fails to load: %s",
                       *faults ? "; " : "", source, dlerror());
}

size_t gb_registered_drivers(char *faults, size_t size) {
    const char *folder = gb_variable_or("OPENCL_VENDOR_PATH", "/etc/OpenCL/vendors");
    /* A folder, one such file, or a library. */
    const char *chosen = gb_variable_or("OCL_ICD_VENDORS", folder),
               *extension = strrchr(chosen, '.');
    bool is_file = extension && strcmp(extension, ".icd") == 0;
    if (!is_file && gb_is_regular_file(chosen)) {
        try_library(chosen, "OCL_ICD_VENDORS", faults, size);
        return 1;
    }
    char *pattern = !is_file                     ? g_strdup_printf("%s/*.icd", chosen)
                    : gb_is_regular_file(chosen) ? g_strdup_printf("%s", chosen)
                                                 : g_strdup_printf("%s/%s", folder, chosen);
    glob_t files = {0};
    glob(pattern, 0, NULL, &files);
    size_t count = files.gl_pathc;
    for (size_t i = 0; i < count; i++) {
        char library[PATH_MAX] = "";
        gb_read_field(files.gl_pathv[i], "", library, sizeof library);
        try_library(library, files.gl_pathv[i], faults, size);
    }
    globfree(&files);
    free(pattern);
    return count;
}
