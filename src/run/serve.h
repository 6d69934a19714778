/* A run as one side of a live gate. It checks all that is selected without timing it, and then
 * times what the gate asks for, a repetition at a time.
 *
 * The gate may be another build, so they talk in lines of text on the standard input and output.
 * The side's start with GB_SIDE_MARK. Any change to them needs a new GB_SIDE_PROTOCOL.
 *
 *   The gate  The side
 *             hello VERSION
 *             checking I N             at each case
 *             checked                  run 1 of its database has the results
 *   renew     ready 0                  later measurements get new processes
 *   open ID   ready COMPILE            a process for that result of run 1 is checked and warm
 *   repeat    time SPAN HOST CPU TICK  in nanoseconds; the span is 0 if it cannot be believed
 *   check     ready COMPILE            that repetition was right
 *   close     closed RESULT            a gb_result; run 2 has the process, unless it is unsupported
 *   end                                it finishes run 1, and exits
 *
 * A measurement that fails answers `closed` at once. Between a reply and the next request, its
 * process is stopped. */
#ifndef GB_RUN_SERVE_H
#define GB_RUN_SERVE_H

#include "run/queue.h"
#include "run/shapes.h"

enum { GB_SIDE_PROTOCOL = 1 };

#define GB_SIDE_MARK "gpubench side: "

/* Takes over the standard input and output, and says hello. From then on this process ends when
 * the gate does. */
gb_status gb_become_side(void);

typedef struct gb_server gb_server;

gb_server *gb_server_new(gb_case_queue *queue, gb_shapes *shapes);
void gb_server_free(gb_server *self);

/* These follow the checks: a case begins, a result of it is stored, and the case is over. The last
 * closes and frees the case, now or later. The server may be NULL. */
void gb_server_begin_case(gb_server *self, size_t place);
void gb_server_add_result(gb_server *self, const gb_measurement_order *order);
void gb_server_end_case(gb_server *self, gb_ready_case *ready);

/* Answers the gate until it says `end`. */
gb_status gb_serve(gb_server *self, gb_stored_run checked);

#endif
