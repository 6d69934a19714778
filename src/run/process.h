/* Running jobs in worker processes, so that a crash or a hang costs only its own job. A worker that
 * has measured waits for the next job of its device, plug-ins and process number. */
#ifndef GB_RUN_PROCESS_H
#define GB_RUN_PROCESS_H

#include "measure/protocol.h"

typedef struct {
    int threads;
    double timeout; /* seconds */
} gb_process_limits;

/* Says at each pause whether the worker is to go on. */
typedef struct {
    bool (*pace)(void *context, const gb_pause *pause);
    void *context;
} gb_pacer;

/* The process number of a worker that only compiles, and ends when there is no more to compile. */
enum { GB_HELPER = INT_MAX };

/* A job, how to run it, and how it went. */
typedef struct {
    gb_job job;
    const gb_answers *answers; /* may be NULL */
    gb_process_limits limits;
    /* If set, it gets the job's records as they arrive. The payload is aligned. That of
     * GB_SENT_INPUT is the job, and a GB_SENT_NOTE follows it. */
    void (*receive)(void *context, gb_message_kind kind, const void *payload, size_t size);
    void *context;
    gb_pacer pacer;
    int most_alike;        /* unless it is 0, how many workers of its kind may run at once */
    bool is_spare;         /* it is left out unless an earlier task that is not is still running */
    bool needs_new_worker; /* and not one that has had a job */

    gb_verdict verdict;
    bool was_crowded;      /* the device or its memory was refused, perhaps for others' sake */
    bool may_be_inherited; /* an earlier job of the worker may be to blame for a failure */
    bool is_excused;       /* the worker ended while it was lenient */
} gb_task;

/* Runs so many at a time. It fails only if no worker could be started. */
gb_status gb_run_tasks(GArray *tasks, int width);
gb_status gb_run_task(gb_task *task);

/* Whether the task would have to wait for Python to start, and another job could do that for it. */
bool gb_needs_interpreter(const gb_task *task);

/* Ends the waiting workers. False, after a notice, if any since the last call has ended badly. */
bool gb_dismiss_workers(void);
bool gb_dismiss_workers_until(int process);

/* The same, but what went badly is kept for those to tell. */
void gb_make_room(void);

#endif
