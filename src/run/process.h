/* Running jobs in worker processes, so that a crash or a hang costs only its own job. A worker that
 * has measured waits for the next job of its device, plug-ins and process number. */
#ifndef GB_RUN_PROCESS_H
#define GB_RUN_PROCESS_H

#include "measure/jobs.h"

typedef struct {
    int threads;
    double timeout; /* seconds */
} gb_process_limits;

/* The functions may be NULL. */
typedef struct {
    /* Gets the job's records as they arrive. The payload is aligned. That of GB_SENT_INPUT
     * is the job, and a GB_SENT_NOTE follows it. */
    void (*receive)(void *context, gb_message_kind kind, const void *payload, size_t size);
    void *context;
    /* What has been received is void, since the job starts again in a new worker. */
    void (*restart)(void *context);
    /* For gb_ask_runner. Its time does not count against the timeout. */
    int (*answer)(void *context, const void *payload, size_t size);
} gb_receiver;

/* Fails only if no worker could be started; how the job went is in the verdict. The answers may be
 * NULL. */
gb_status gb_run_job(gb_job *job, const gb_answers *answers, gb_process_limits limits,
                     gb_receiver receiver, gb_verdict *verdict);

typedef struct {
    gb_job job;
    gb_process_limits limits;
    gb_receiver receiver;
    int lane; /* unless it is 0, tasks that share it run one after another */
    gb_verdict verdict;
} gb_task;

/* Runs so many gb_task at a time, of jobs that time nothing and get no second try. */
gb_status gb_run_side_by_side(GPtrArray *tasks, int width);

/* Whether the job would have to wait for Python to start, and another job could do that for it. */
bool gb_needs_interpreter(const gb_job *job, int threads);

/* Ends the waiting workers. False, after a notice, if any since the last call has ended badly. */
bool gb_dismiss_workers(void);
bool gb_dismiss_workers_until(int process);

#endif
