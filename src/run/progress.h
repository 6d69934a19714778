/* What the runner says on stderr as it goes: on a terminal one line that keeps changing, and
 * elsewhere a line for each measurement. */
#ifndef GB_RUN_PROGRESS_H
#define GB_RUN_PROGRESS_H

#include <stdbool.h>

#include <gpubench/status.h>

/* The task is what the phases that follow belong to. */
void gb_progress_task(const char *format, ...) GB_PRINTF(1, 2);
void gb_progress_phase(const char *phase);

/* A step of long work that has no outcome yet. A log gets one of them every few seconds. */
void gb_progress_step(const char *format, ...) GB_PRINTF(1, 2);

/* Ends the task. A terminal keeps only the outcomes that matter. */
void gb_progress_outcome(const char *outcome, bool matters);

/* A line that stays. */
void gb_progress_notice(const char *format, ...) GB_PRINTF(1, 2);

void gb_progress_clear(void);

#endif
