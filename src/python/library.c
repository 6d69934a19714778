/* The worker as a library, for an interpreter to load. */
#include <stdio.h>

#include "algorithms/list.h"
#include "device/foreign.h"
#include "kernel/python.h"
#include "measure/worker.h"

int gb_work_in_host(const char *program, const char *socket, gb_host_function *host);

int gb_work_in_host(const char *program, const char *socket, gb_host_function *host) {
    gb_own_program = program;
    gb_set_host(host);
    gb_cuda_use_default_stream();
    gb_status status = gb_work(gb_algorithms, socket);
    if (status)
        fprintf(stderr, "gpubench: %s\n", gb_error_message());
    fflush(NULL);
    return status != GB_OK;
}
