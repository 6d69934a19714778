/* A description as an algorithm, which the runner treats like any other; and writing one. */
#ifndef GB_KERNEL_ALGORITHM_H
#define GB_KERNEL_ALGORITHM_H

#include "kernel/description.h"

/* ---- algorithm.c ---- */

/* Completes its algorithm, which has only a name so far. */
void gb_make_algorithm(gb_description *self);

/* NULL for an algorithm that no suite describes. */
gb_description *gb_described(const gb_algorithm *algorithm);

/* ---- fill.c ---- */

/* Makes the case's inputs. Each depends on the seed and its own name alone. */
gb_status gb_fill_inputs(gb_case *problem, char note[GB_NOTE_SIZE]);

/* The same, but a normal input also has a few values that only a far larger one would draw. */
gb_status gb_fill_with_tails(gb_case *problem);

/* Reads a data file into the tensor's array. */
gb_status gb_read_tensor(const gb_description *self, const gb_fill_rule *file,
                         const gb_tensor *tensor);

/* Rounds each element to the other array's type. Both are dense. */
void gb_convert_array(const gb_array *from, const gb_array *to);

/* Gives it zeroed memory, which `memory` frees; as GB_F64 if it widens and is floating-point. */
gb_status gb_allocate_tensor(GPtrArray *memory, gb_tensor *tensor, bool widens);

/* ---- answers.c ---- */

/* The hidden command that runs a compiled reference. Its argument is the description's origin. */
#define GB_REFERENCE_COMMAND "answer"

gb_status gb_derive_answers(gb_case *problem);

/* Copies them to the outputs, and the bounds to the scratch. They are worked out anew if a check
 * has changed the input. */
gb_status gb_give_answers(const gb_case *problem, gb_array *outputs);

/* The size of that scratch, and an output's part of it. */
size_t gb_bounds_bytes(const gb_tensors *tensors);
void gb_give_bounds(void *state, const gb_array *expected, int output, double *allowed);

/* That command's work: it runs the reference on each input that arrives, until none does. */
gb_status gb_serve_reference(void);

/* ---- variant.c ---- */

/* The functions that all described variants share. */
gb_variant gb_kernel_runner(void);

/* Unless the argument has one. It starts as the array, if that has data. */
gb_status gb_make_buffer(gb_instance *self, const gb_argument *argument, const gb_array *array);

/* Zeroes the `out` and `scratch` arrays, as a plain reference may expect. */
gb_status gb_clear_outputs(void *state);

/* Where code in that language runs. */
const char *gb_backend_for(gb_language language);

/* Works out all that a variant's launch needs, for its errors and its `where`. */
gb_status gb_try_variant(const gb_values *params, const gb_values *settings, bool *is_excluded);

/* ---- signature.c ---- */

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

/* ---- added.c ---- */

/* Of a description that has been read. It evaluates the tolerance. */
gb_status gb_check_addition(gb_description *self);

/* It becomes the only one of the description's own `algorithm`. */
void gb_make_added_variant(gb_description *self);

/* The algorithm's, with only the outputs that the variant gives, and their places among all. One
 * that gives no state does all iterations in one call. */
gb_status gb_outline_addition(const gb_addition *self, const gb_values *params, gb_outline *outline,
                              int places[GB_MAX_OUTPUTS]);

/* Since the latest restart of such a variant. */
int gb_iterations_done(const void *state);

/* What `generate` writes, and what such a variant is given. */
gb_status gb_list_case_files(const gb_algorithm *algorithm, const gb_case *problem,
                             gb_case_file files[GB_MAX_FILES]);

/* ---- scaffold.c ---- */

/* For the text of a .cu, .cl or .c file, which the suite will call `name`. The entry may be NULL if
 * there is only one. The caller frees the suite, which has blanks where only the user can know. */
gb_status gb_scaffold_suite(const char *name, const char *text, const char *entry, char **suite);

/* Writes it to `out`, or beside the source if that is NULL, and says where. It replaces no file. */
gb_status gb_write_new_suite(const char *source, const char *entry, const char *out);

/* ---- models.c ---- */

/* Runs the model of "PROBLEM.py:CANDIDATE.py:..." once for its shapes, and writes their suite into
 * the cache. The caller frees its path. */
gb_status gb_write_model_suite(const char *files, char **suite);

#endif
