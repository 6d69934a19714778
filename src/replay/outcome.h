/* A replay held to the run that it repeats. */
#ifndef GB_REPLAY_OUTCOME_H
#define GB_REPLAY_OUTCOME_H

#include "compare/comparison.h"
#include "format/table.h"

typedef struct {
    gb_table results, differences;
    size_t matches, mismatches, failures, skipped;
    int exit_status;
} gb_replay_outcome;

/* Both are arrays of measured rows. */
gb_replay_outcome gb_judge_replay(const json_t *stored, const json_t *replayed);
void gb_replay_outcome_free(gb_replay_outcome *outcome);

void gb_print_replay(const gb_replay_outcome *outcome, int64_t stored_id, int64_t run_id,
                     gb_table_format format, FILE *out);

#endif
