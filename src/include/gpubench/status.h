/* Errors. Every call that can fail returns a status and leaves a message for its thread, so a
 * chain of calls reads: if (first() || second()) return gb_failure(); */
#ifndef GPUBENCH_STATUS_H
#define GPUBENCH_STATUS_H

typedef enum {
    GB_OK,
    GB_BAD_INPUT,    /* the user can mend it: usage, a suite, a file */
    GB_UNSUPPORTED,  /* this device or machine cannot do it */
    GB_BUILD_FAILED, /* a kernel did not compile; the message holds the compiler's log */
    GB_FAILED,       /* a driver or system call failed */
} gb_status;

#define GB_PRINTF(format_index, first_argument)                                                    \
    __attribute__((format(printf, format_index, first_argument)))

/* Records a message and returns status. The arguments may include gb_error_message(). */
gb_status gb_fail(gb_status status, const char *format, ...) GB_PRINTF(2, 3);

/* The status and message of this thread's latest gb_fail. */
gb_status gb_failure(void);
const char *gb_error_message(void);

#endif
