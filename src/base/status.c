#include "base/status.h"

#include <stdio.h>
#include <string.h>

#include "base/alloc.h"

enum { MESSAGE_SIZE = 8192 };

static _Thread_local gb_status last_status = GB_FAILED;
static _Thread_local char last_message[MESSAGE_SIZE];

gb_status gb_fail(gb_status status, const char *format, ...) {
    char message[MESSAGE_SIZE];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    memcpy(last_message, message, strlen(message) + 1);
    last_status = status;
    return status;
}

gb_status gb_refuse(const char *where, const char *format, ...) {
    g_autofree char *cause = GB_FORMATTED(format);
    return gb_fail(GB_BAD_INPUT, "%s: %s", where, cause);
}

gb_status gb_blame(const char *where) {
    return gb_fail(last_status, "%s: %s", where, last_message);
}

gb_status gb_failure(void) {
    return last_status;
}

const char *gb_error_message(void) {
    return last_message;
}

void gb_forget_failure(void) {
    *last_message = '\0';
}

gb_status gb_adopt_failure(const char *name, gb_status status) {
    if (status && !*last_message)
        return gb_fail(status, "`%s` gave no reason", name);
    last_status = status ? status : last_status;
    return status;
}
