/* A worker's messages to the runner. */
#ifndef GB_WORKER_SEND_H
#define GB_WORKER_SEND_H

#include "runner/protocol.h"

void gb_send_open(int channel);
void gb_send(gb_message_kind kind, const void *payload, size_t size);

/* The iteration is GB_NONE for final values. */
void gb_send_metrics(const gb_metric *metrics, int iteration);

/* These two also flush what came before, so that a crash loses nothing. A phase completes the
 * words "crashed while". */
void gb_send_phase(const char *format, ...) GB_PRINTF(1, 2);
void gb_send_verdict(gb_result result, const char *message);

#endif
