/* Stand-ins for drivers, which show what this machine's cannot. They compute nothing.
 * FAKE_FAILURE=NAME=CODE makes that call fail, and they note some calls in the file `calls`. */
#ifndef GB_TEST_FAKE_H
#define GB_TEST_FAKE_H

#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static inline int fake_outcome(const char *call) {
    const char *failure = getenv("FAKE_FAILURE");
    size_t length = strlen(call);
    bool fails = failure && strncmp(failure, call, length) == 0 && failure[length] == '=';
    return fails ? (int)strtol(failure + length + 1, NULL, 10) : 0;
}

static inline int fake_number(const char *variable, int otherwise) {
    const char *text = getenv(variable);
    return text ? (int)strtol(text, NULL, 10) : otherwise;
}

static inline void fake_note(const char *what, const char *detail) {
    FILE *file = fopen("calls", "ae");
    if (!file)
        abort();
    fprintf(file, "%s %s\n", what, detail);
    fclose(file);
}

/* It ignores its arguments, and gives 0 for success or for a handle. */
#define IDLE_CALL(name)                                                                            \
    long name(void) {                                                                              \
        return fake_outcome(#name);                                                                \
    }

#endif
