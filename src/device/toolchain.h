/* Compilers that are programs: nvcc, and the host's C compiler. */
#ifndef GB_DEVICE_TOOLCHAIN_H
#define GB_DEVICE_TOOLCHAIN_H

#include <gpubench/device.h>

#include "base/digest.h"

/* CUDA_HOME, or the usual place. */
const char *gb_cuda_home(void);

/* The toolkit's, or else the one on the path; NULL if there is none. The caller frees it. */
char *gb_find_nvcc(void);

typedef struct {
    const char *program; /* its path */
    const char *name; /* of the source, for messages; it is CUDA unless that ends in .c or .ptx */
    const char *text;
    const char *options; /* quoted as for a shell */
} gb_compilation;

/* Covers the program's file too. */
gb_digest gb_compilation_key(const gb_compilation *compilation);

/* Compiles in the folder, to FOLDER/output, and gives what the compiler printed, which the caller
 * frees. */
gb_status gb_run_compiler(const gb_compilation *compilation, const char *folder, char **log);

/* Builds a shared library, unless the cache has it, and loads it. It counts among the device's
 * programs. */
gb_status gb_build_library(gb_device *device, const gb_compilation *compilation, void **library);

#endif
