/* Mapping a case's inputs. In a worker they are read-only, and replaceable at the same addresses.
 */
#ifndef GB_MEASURE_INPUTS_H
#define GB_MEASURE_INPUTS_H

#include "plan/plan.h"

/* Maps them from their descriptors, as gb_device_audit wants them. */
gb_status gb_map_case(gb_case *problem);
void gb_unmap_case(const gb_case *problem); /* only if that succeeded */

/* Puts the values of another case with the same layout in their place, or their own again. */
gb_status gb_show_case(const gb_case *problem, const gb_case *other);

/* Gives the view descriptors and read-only mappings of its own. */
gb_status gb_share_inputs(const gb_case *problem, gb_case *view);
void gb_free_inputs(gb_case *problem);

/* Swaps bytes of a mapped input with those at `other`, for this process alone. */
gb_status gb_swap_input_bytes(char *place, char *other, size_t bytes);
gb_status gb_swap_element(const gb_array *input, int64_t index, uint64_t *other);

/* Of a few thousand finite values. The least is the greater if there is none. */
void gb_sample_range(const gb_array *input, double *least, double *most);

/* The nearest value that the type's range has. */
double gb_within_type(gb_type type, double value);

/* ---- readings.c: the cases of a sweep share what was read from their file ---- */

/* As the algorithm's `read`, but it runs again only if a parameter that it looked at has changed.
 */
gb_status gb_read_once(const gb_planned_case *planned, gb_case *problem, char note[GB_NOTE_SIZE]);

/* Gives the memory back, once no open case uses it. */
void gb_forget_readings(void);

#endif
