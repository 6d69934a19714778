/* A small file of text, whole. */
#ifndef GB_IO_TEXT_FILE_H
#define GB_IO_TEXT_FILE_H

#include <stddef.h>

#include <gpubench/status.h>

/* Unpacked, without a byte-order mark, and with LF after every line. The caller frees the text,
 * which is NULL after a failure. */
gb_status gb_read_text_file(const char *path, size_t limit, char **text);

#endif
