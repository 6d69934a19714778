/* Text files that the build puts into the program. Each table ends with a NULL name. */
#ifndef GB_BASE_EMBEDDED_H
#define GB_BASE_EMBEDDED_H

typedef struct {
    const char *name, *text;
} gb_embedded_file;

extern const gb_embedded_file gb_embedded_kernels[];
extern const gb_embedded_file gb_embedded_suites[];

#endif
