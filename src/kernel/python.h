/* A suite's Python functions. One interpreter serves them all, since NumPy is slow to load. */
#ifndef GB_KERNEL_PYTHON_H
#define GB_KERNEL_PYTHON_H

#include "kernel/description.h"

/* The function is offered the sizes, the scalars and the inputs. It computes in f64 if is_wide
 * holds, and else in the arrays' own types, though in no less than f32. Floating-point outputs must
 * be GB_F64 here, whatever their arguments' types. */
gb_status gb_call_python(const gb_code *code, const gb_tensors *tensors, bool is_wide,
                         int64_t seed);

#endif
