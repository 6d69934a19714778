/* A suite's Python functions. One interpreter serves them all, since NumPy is slow to load. */
#ifndef GB_KERNEL_PYTHON_H
#define GB_KERNEL_PYTHON_H

#include <jansson.h>

#include "kernel/description.h"

/* The user's interpreter. */
const char *gb_python_name(void);

/* The words that run one of our scripts, with up to two arguments. Free them with g_strfreev. */
char **gb_python_command(const char *script, const char *first, const char *second);

/* The function, and the numbers that it is offered. The settings may be NULL. */
json_t *gb_call_json(const gb_code *code, const gb_tensors *tensors, const gb_values *settings);
json_t *gb_tensor_json(const gb_tensor *tensor, gb_type used_as);

/* The function is offered the sizes, the scalars and the inputs. It computes in f64 if is_wide
 * holds, and else in the arrays' own types, though in no less than f32. Floating-point outputs must
 * be GB_F64 here, whatever their arguments' types. */
gb_status gb_call_python(const gb_code *code, const gb_tensors *tensors, bool is_wide,
                         int64_t seed);

#endif
