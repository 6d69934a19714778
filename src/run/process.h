/* Running one job in a worker process, so that a crash or a hang costs only that job. */
#ifndef GB_RUN_PROCESS_H
#define GB_RUN_PROCESS_H

#include "measure/protocol.h"

typedef struct {
    int threads;
    double timeout; /* seconds */
} gb_process_limits;

/* Gets every message but the verdict, as it arrives. The payload is aligned. */
typedef struct {
    void (*receive)(void *context, gb_message_kind kind, const void *payload, size_t size);
    void *context;
} gb_receiver;

/* Fails only if no worker could be started; how the job went is in the verdict. The answers may be
 * NULL. */
gb_status gb_run_job(gb_job *job, const gb_answers *answers, gb_process_limits limits,
                     gb_receiver receiver, gb_verdict *verdict);

#endif
