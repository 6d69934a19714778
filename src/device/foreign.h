/* Code that an interpreter runs. It compiles its own kernels and allocates its own results. */
#ifndef GB_DEVICE_FOREIGN_H
#define GB_DEVICE_FOREIGN_H

#include <gpubench/device.h>

/* From now on, a CUDA device that opens has the default stream as its first queue. Libraries and
 * their extensions launch there unless they are told otherwise. */
void gb_cuda_use_default_stream(void);

/* Adds to the totals. The text is the source from its #line on, and `libraries` their versions. */
void gb_note_interpreted(gb_device *device, const char *file, const char *text,
                         const char *libraries, int64_t compile_ns);

/* Fills the buffer from other memory of its device. It is for use within a native call. */
gb_status gb_copy_foreign(const gb_device *device, const gb_buffer *buffer, void *from,
                          void *stream);

/* The same right after the latest command, and in nobody's time. */
gb_status gb_fetch_foreign(gb_device *device, const gb_buffer *buffer, void *from);

/* Overwrites what was fetched, which an allocator may hand to the next call as new memory. */
gb_status gb_spoil_foreign(gb_device *device, const gb_buffer *buffer, void *from);

#endif
