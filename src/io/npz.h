/* NumPy's .npz: a zip archive with an .npy file for each array. */
#ifndef GB_IO_NPZ_H
#define GB_IO_NPZ_H

#include <gpubench/input.h>

#include "io/stream.h"

/* Opens the array that the request names, or the only one beside that of its label. Close the
 * stream whether or not this succeeds. */
gb_status gb_npz_open(const gb_read_request *request, gb_stream *stream);

/* Whether the request's label names an array, and so no column. */
bool gb_npz_has_labels(const gb_read_request *request);

/* Makes those classes the input's last column. */
gb_status gb_npz_add_classes(const gb_read_request *request, gb_input *input,
                             char note[GB_NOTE_SIZE]);

#endif
