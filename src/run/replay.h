/* Runs again what a database holds, with no suite file. */
#ifndef GB_RUN_REPLAY_H
#define GB_RUN_REPLAY_H

#include "format/format.h"
#include "results/store.h"
#include "run/run.h"

typedef struct {
    GArray *stored;       /* the measurements that were chosen */
    GPtrArray *obstacles; /* for each, why it could not be planned, or NULL */
    gb_run run;           /* as gb_execute gives it */
} gb_replayed_run;

/* The request's choice selects the results, and may name a moved input. If it has no devices, each
 * result gets the one here that is most like its own, or else the cpu. Free the replay after a
 * failure too; that closes its run's store. */
gb_status gb_replay_run(gb_stored_run stored, const gb_run_request *request,
                        gb_replayed_run *replay);
void gb_replayed_run_free(gb_replayed_run *replay);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(gb_replayed_run, gb_replayed_run_free)

/* Replays the named run by its own rules, but for those that the options set, and prints a verdict
 * for each result. */
gb_status gb_replay_and_judge(const char *name, gb_run_request request, gb_table_format format,
                              int *exit_status);

/* Writes a .tar.gz with all that a replay needs to the path, or to standard output if that is NULL.
 * Inputs that have moved are looked for in `input`, a file or folder or NULL. */
gb_status gb_write_artifact(gb_stored_run run, const gb_algorithm *const *algorithms,
                            const char *input, const char *path);

/* ---- A stored run's cases and files ---- */

/* The algorithms end with NULL. NULL if the measurement's is not among them. */
const gb_algorithm *gb_algorithm_of(const gb_measurement_record *row,
                                    const gb_algorithm *const *algorithms);

/* Appends the case of one of a run's measurements as a gb_planned_case without variants. `moved` is
 * NULL, a folder to look for its input in, or a file, which stands for the input of that name or
 * the run's only one. */
gb_status gb_plan_stored_case(const gb_algorithm *const *algorithms, const GArray *all,
                              const gb_measurement_record *row, const char *moved, GArray *cases);

/* Writes the run's files: those of --kernels, which it counts, under FOLDER/kernels, and those of
 * suites under FOLDER/suites. */
gb_status gb_restore_kernels(gb_stored_run run, const char *folder, size_t *count);

/* Links the measurement's input and its suite's data files into FOLDER/inputs, where a replay that
 * is given that folder finds them. */
gb_status gb_link_inputs(const GArray *all, const gb_measurement_record *row, const char *moved,
                         const char *folder);

#endif
