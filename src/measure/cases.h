/* A case made ready to run: its input in shared memory, and the reference's answers. */
#ifndef GB_MEASURE_CASES_H
#define GB_MEASURE_CASES_H

#include "measure/protocol.h"
#include "plan/plan.h"

typedef struct gb_ready_case {
    const gb_planned_case *planned;
    gb_case problem;
    gb_outline outline;
    char note[GB_NOTE_SIZE];
    char *parameters; /* JSON */
    gb_digest input_digest;
    gb_digest objective_key; /* of the input and the parameters that define the objective */
    gb_answers *answers;
    struct gb_ready_case *second; /* see gb_case_open_second; may be NULL */
    /* Unless this is ok, every measurement of the case ends with it and nothing runs. */
    gb_verdict obstacle;
} gb_ready_case;

/* Reads or generates the input. Free the case after a failure too. */
gb_status gb_case_open(const gb_planned_case *planned, gb_ready_case *ready);

/* The same in two processes: a worker makes the inputs, and the runner takes them from its job. */
gb_status gb_case_make(const gb_planned_case *planned, gb_ready_case *ready);
gb_status gb_case_adopt(const gb_planned_case *planned, const gb_job *made, gb_ready_case *ready);

/* After those, for a case whose input cannot be made. */
void gb_case_block(gb_ready_case *ready, const gb_verdict *obstacle);

/* Sets ready->second to other values, which a worker can put at the addresses of the first; unless
 * the algorithm cannot make any in the same shapes, or there is no room for them. */
void gb_case_open_second(gb_ready_case *ready, bool is_exact);

/* Whether the case has a variant that an exact input would check. */
bool gb_wants_exact_input(const gb_planned_case *planned);

/* Extends the digest by a case's inputs, or by its derived arrays. */
gb_digest gb_digest_inputs(gb_digest digest, const gb_input *inputs);

size_t gb_case_bytes(const gb_ready_case *ready);

/* Empties it for another try. */
void gb_case_close(gb_ready_case *ready);

/* Closes it, and frees it too. It may be NULL. */
void gb_case_free(gb_ready_case *ready);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(gb_ready_case, gb_case_free)

#endif
