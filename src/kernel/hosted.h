/* A variant that is a Python function. Its worker is the user's interpreter, which loads our
 * library and lends it one function: gb_worker.py has that side. */
#ifndef GB_KERNEL_HOSTED_H
#define GB_KERNEL_HOSTED_H

#include "kernel/description.h"

/* ---- The runner ---- */

bool gb_is_hosted(const gb_values *params, const gb_values *settings);

/* The command that starts such a worker, less its socket. The caller frees it with g_strfreev. */
gb_status gb_hosted_command(char ***words);

/* ---- The worker ---- */

typedef enum {
    GB_HOST_OPEN,
    GB_HOST_PREPARE,
    GB_HOST_CALL,
    GB_HOST_DESCRIBE,
    GB_HOST_CLOSE
} gb_host_request;

/* It gives its message or description to gb_host_reply. */
typedef gb_status gb_host_function(gb_host_request request, const char *json);

void gb_set_host(gb_host_function *function);
void gb_host_reply(const char *text);

/* GB_UNSUPPORTED, with the reason, unless this process is an interpreter. */
gb_status gb_require_host(void);

typedef struct gb_hosted gb_hosted;

/* The buffers are in the description's order, with NULL for what is not passed. It loads the file
 * and warms the function up, and then leaves the buffers as they were. It is to be closed even if
 * that fails. */
gb_status gb_open_hosted(const gb_setup *setup, const gb_tensors *tensors,
                         gb_buffer *const *buffers, gb_hosted **hosted);

/* Runs an added variant's generator up to its first `yield`. */
gb_status gb_prepare_hosted(gb_hosted *self);

/* What it returns is copied to the outputs. A later iteration may still need that memory. */
gb_status gb_call_hosted(gb_hosted *self, gb_step step, bool is_last);
void gb_close_hosted(gb_hosted *self);

#endif
