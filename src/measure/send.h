/* A worker's end of its socket. */
#ifndef GB_MEASURE_SEND_H
#define GB_MEASURE_SEND_H

#include "measure/jobs.h"

gb_status gb_connect(int channel);

/* NULL if the runner has no more. */
GMappedFile *gb_next_job(void);

gb_status gb_send_input(gb_job *job, const char *note);
void gb_send(gb_message_kind kind, const void *payload, size_t size);

/* The iteration is GB_NONE for final values. */
void gb_send_metrics(const gb_metric *metrics, int iteration);

/* Adds to the message of a result that is ok. */
void gb_send_note(const char *format, ...) GB_PRINTF(1, 2);

/* These also flush what came before, so that a crash loses nothing. A phase completes the
 * words "crashed while". */
void gb_send_phase(const char *format, ...) GB_PRINTF(1, 2);
void gb_send_verdict(gb_result result, const char *message);

/* Goes before the message of a wrong result. */
void gb_send_cause(const char *cause);

/* While the variant is given what it was never promised, a crash is no fault of its own, and nor is
 * a hang, which ends the worker after so many seconds. 0 ends that state. */
void gb_send_leniency(unsigned seconds);

/* Waits for the answer of the runner's receiver. */
int gb_ask_runner(const void *payload, size_t size);

#endif
