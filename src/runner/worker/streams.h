/* A native call could leave its work on a stream of its own, where our events would miss it. */
#ifndef GB_WORKER_STREAMS_H
#define GB_WORKER_STREAMS_H

#include "runner/worker/trial.h"

/* Runs untimed repetitions of a variant that makes such calls. Work that outlasts our streams, or
 * none on them, makes the trial wrong, and a call that waits for the device sets waits_for_host. */
gb_status gb_check_streams(gb_trial *trial);

#endif
