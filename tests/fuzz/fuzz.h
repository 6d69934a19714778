/* What the fuzz targets share. A target aborts when a reader breaks one of its promises. */
#ifndef GB_TEST_FUZZ_H
#define GB_TEST_FUZZ_H

#include <gpubench/input.h>

#include "base/digest.h"

/* Each target defines this, for libFuzzer or replay.c to call. */
// NOLINTNEXTLINE(readability-identifier-naming)
int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);

/* Reads the file, and on success digests all that it holds. */
typedef gb_status fuzz_reader(const char *path, gb_digest *digest);

/* Saves the bytes under that name. They must be read, or refused in a line that names the file. */
void fuzz_bytes(fuzz_reader *read, const char *name, const uint8_t *bytes, size_t size);

/* Text that is read must also give the same digest with a byte-order mark and CRLF. */
void fuzz_text(fuzz_reader *read, const char *name, const uint8_t *bytes, size_t size);

/* How many files have been read without a refusal. */
int64_t fuzz_files_read(void);

void fuzz_require(bool holds, const char *promise);

/* As each algorithm asks for a matrix; one success is enough. */
fuzz_reader fuzz_read_matrix;

/* BAL or g2o, whichever it is. */
fuzz_reader fuzz_read_graph;

#endif
