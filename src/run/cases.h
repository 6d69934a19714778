/* A case made ready to run: its input in shared memory, and the reference's answers. */
#ifndef GB_RUN_CASES_H
#define GB_RUN_CASES_H

#include "plan/plan.h"
#include "run/process.h"

typedef struct gb_ready_case {
    const gb_planned_case *planned;
    gb_case problem;
    gb_outline outline;
    char note[GB_NOTE_SIZE];
    char *parameters; /* JSON */
    gb_digest input_digest;
    gb_digest objective_key; /* of the input and the parameters that define the objective */
    gb_answers *answers;
    struct gb_ready_case *second; /* see second_input.h; may be NULL */
    /* Unless this is ok, every measurement of the case ends with it and nothing runs. */
    gb_verdict obstacle;
} gb_ready_case;

/* Reads or generates the input. Close the case after a failure too. */
gb_status gb_case_open(const gb_planned_case *planned, gb_ready_case *ready);

/* In its place, for a case whose input cannot be made. */
void gb_case_block(const gb_planned_case *planned, const gb_verdict *obstacle,
                   gb_ready_case *ready);

/* From the cache, or else from a worker. */
gb_status gb_case_find_answers(gb_ready_case *ready, gb_process_limits limits);

size_t gb_case_bytes(const gb_ready_case *ready);

void gb_case_close(gb_ready_case *ready);

/* A job with the case filled in. */
gb_job gb_case_job(const gb_ready_case *ready, gb_job_kind kind);

#endif
