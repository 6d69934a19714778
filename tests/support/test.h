/* What every test needs: cmocka, and a scratch folder that is removed when the program ends. */
#ifndef GB_TEST_H
#define GB_TEST_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include <gpubench/status.h>

/* Returned from main when a test program cannot run here; CTest reports it as skipped. */
enum { TEST_SKIPPED = 77 };

/* These paths stay valid until the program ends. */
const char *scratch_path(const char *name);
const char *scratch_bytes(const char *name, const void *bytes, size_t size);
const char *scratch_text(const char *name, const char *text);

/* A file under GPUBENCH_DATA, or NULL when that variable is not set. */
const char *public_data(const char *name);

void check_ok(gb_status status, const char *file, int line);
void check_contains(const char *text, const char *part, const char *file, int line);

#define assert_ok(status) check_ok(status, __FILE__, __LINE__)
#define assert_contains(text, part) check_contains(text, part, __FILE__, __LINE__)

#endif
