/* Holding a variant's arguments against its entry's parameters. OpenCL tells those. For CUDA and C,
 * code after the user's lets the compiler do it. */
#ifndef GB_KERNEL_SIGNATURE_H
#define GB_KERNEL_SIGNATURE_H

#include "kernel/description.h"

/* What that code defines for a host function. Each of the values points to an argument. It gives a
 * message, or NULL. */
#define GB_CALLER "gpubench_call"
typedef const char *gb_caller(void **values, void *stream);

/* It defines the caller for a variant without a grid. */
void gb_append_cuda_checks(GString *text, const gb_kernel_variant *variant, const char *entry);

/* Arrays are passed as pointers to their elements, or else to their rows. */
void gb_append_c_caller(GString *text, const gb_kernel_variant *variant, const char *entry,
                        bool passes_rows);

gb_status gb_check_parameters(gb_device *device, gb_kernel *kernel,
                              const gb_kernel_variant *variant, const char *entry);

/* For the names of C, CUDA and OpenCL, such as "unsigned int" and "float4". The lanes are 1 unless
 * it is a vector. */
bool gb_type_from_source(const char *name, gb_type *type, int *lanes);

#endif
