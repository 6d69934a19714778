/* The worker as a library, for an interpreter to load. */
#include <stdio.h>

#include "device/foreign.h"
#include "kernel/child.h"
#include "kernel/hosted.h"
#include "measure/worker.h"

int gb_work_in_host(const char *program, const char *socket, gb_host_function *host);

/* It gets only suites' kernels, and so needs no built-in algorithm. */
int gb_work_in_host(const char *program, const char *socket, gb_host_function *host) {
    static const gb_algorithm *const none[] = {NULL};
    gb_own_program = program;
    gb_set_host(host);
    gb_cuda_use_default_stream();
    gb_status status = gb_work(none, socket);
    if (status)
        fprintf(stderr, "gpubench: %s\n", gb_error_message());
    fflush(NULL);
    return status != GB_OK;
}
