/* The user's code in other processes, and our worker in the user's interpreter. */
#ifndef GB_KERNEL_PYTHON_H
#define GB_KERNEL_PYTHON_H

#include <jansson.h>

#include "base/spawn.h"
#include "kernel/description.h"

/* ---- child.c ---- */

/* How to start gpubench itself. In an interpreter that is not the running program. */
extern const char *gb_own_program;

/* Sends the inputs after a request, and receives the outputs, whose floats are GB_F64. */
gb_status gb_child_call(gb_child *self, const gb_code *code, const gb_tensors *tensors);

/* Fails with GB_BAD_INPUT and the child's message, or how it ended, after `who`. */
gb_status gb_child_await(gb_child *self, const char *who);
gb_status gb_child_receive(gb_child *self, const char *who, void *bytes, size_t size);

/* ---- python.c ---- */

/* The user's interpreter. */
const char *gb_python_name(void);

/* The words that run one of our scripts, with up to two arguments. It ends with this process. Free
 * them with g_strfreev. */
char **gb_python_command(const char *script, const char *first, const char *second);

/* The function, and the numbers that it is offered. The settings may be NULL. */
json_t *gb_call_json(const gb_code *code, const gb_tensors *tensors, const gb_values *settings);
json_t *gb_tensor_json(const gb_tensor *tensor, gb_type used_as);

/* The function is offered the sizes, the scalars and the inputs. It computes in f64 if is_wide
 * holds, and else in the arrays' own types, though in no less than f32. Floating-point outputs must
 * be GB_F64 here, whatever their arguments' types. */
gb_status gb_call_python(const gb_code *code, const gb_tensors *tensors, bool is_wide,
                         int64_t seed);

/* ---- hosted.c ---- */

bool gb_is_hosted(const gb_values *params, const gb_values *settings);

/* The command that starts such a worker, less its socket. The caller frees it with g_strfreev. */
gb_status gb_hosted_command(char ***words);

typedef enum {
    GB_HOST_OPEN,
    GB_HOST_PREPARE,
    GB_HOST_CALL,
    GB_HOST_DESCRIBE,
    GB_HOST_LIST_FILES,
    GB_HOST_CLOSE
} gb_host_request;

/* It gives its message or description to gb_host_reply. */
typedef gb_status gb_host_function(gb_host_request request, const char *json);

void gb_set_host(gb_host_function *function);
void gb_host_reply(const char *text);

/* GB_UNSUPPORTED, with the reason, unless this process is an interpreter. */
gb_status gb_require_host(void);

/* It loads the file and warms the function up, and then leaves the buffers as they were. It is to
 * be closed even if that fails. */
gb_status gb_open_hosted(gb_instance *self, const gb_values *settings);

/* Runs an added variant's generator up to its first `yield`. */
gb_status gb_prepare_hosted(gb_instance *self);

/* What it returns is copied to the outputs. A later iteration may still need that memory. */
gb_status gb_call_hosted(gb_instance *self, gb_step step, bool is_last);
void gb_close_hosted(void *instance);

#endif
