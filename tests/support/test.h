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

/* Says why, and gives TEST_SKIPPED. */
int skip_all(const char *reason);

#define LENGTH(array) (sizeof(array) / sizeof *(array))

/* Formats a string that stays valid until the program ends. */
const char *text_of(const char *format, ...) GB_PRINTF(1, 2);
int count_of(const char *text, const char *part);

/* The caller frees the contents. The size may be NULL. */
char *contents_of(const char *path, size_t *size);

/* These paths stay valid until the program ends. */
const char *scratch_path(const char *name);
const char *scratch_bytes(const char *name, const void *bytes, size_t size);
const char *scratch_text(const char *name, const char *text);

/* A file under GPUBENCH_DATA, or NULL when that variable is not set. */
const char *public_data(const char *name);

void check_ok(gb_status status, const char *file, int line);
void check_contains(const char *text, const char *part, const char *file, int line);
void check_fails(gb_status status, gb_status expected, const char *part, const char *file,
                 int line);

#define assert_ok(status) check_ok(status, __FILE__, __LINE__)
#define assert_contains(text, part) check_contains(text, part, __FILE__, __LINE__)
#define assert_fails(status, expected, part) check_fails(status, expected, part, __FILE__, __LINE__)

#endif
