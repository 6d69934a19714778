/* Runs again what a database holds, with no suite file. */
#ifndef GB_RUN_REPLAY_H
#define GB_RUN_REPLAY_H

#include <glib.h>

#include <gpubench/algorithm.h>

#include "format/table.h"
#include "results/load.h"
#include "results/store.h"
#include "run/request.h"
#include "run/run.h"

typedef struct {
    GArray *stored;       /* the measurements that were chosen */
    GPtrArray *obstacles; /* for each, why it could not be planned, or NULL */
    gb_run run;           /* as gb_execute gives it */
} gb_replayed_run;

/* Sets the request's rules, processes and size to those of the stored run, and its threads too,
 * where this machine has as many. */
gb_status gb_adopt_rules(gb_stored_run stored, gb_run_request *request);

/* The request's choice selects the results, and may name a moved input. If it has no devices, each
 * result gets the one here that is most like its own, or else the cpu. Free the replay after a
 * failure too; that closes its run's store. */
gb_status gb_replay_run(gb_stored_run stored, const gb_run_request *request,
                        gb_replayed_run *replay);
void gb_replayed_run_free(gb_replayed_run *replay);

/* The algorithms end with NULL. NULL if the measurement's is not among them. */
const gb_algorithm *gb_algorithm_of(const gb_measurement_record *row,
                                    const gb_algorithm *const *algorithms);

/* Appends the measurement's case as a gb_planned_case without variants. The list of its run's
 * measurements and `moved` are those of gb_locate_input. */
gb_status gb_plan_stored_case(const gb_algorithm *const *algorithms, const GArray *all,
                              const gb_measurement_record *row, const char *moved, GArray *cases);

/* Where the input of one of a run's measurements is now; NULL if it was generated. `moved` is
 * NULL, a folder to look in, or a file, which stands for the input of that name or the only one.
 * The caller frees the path. */
gb_status gb_locate_input(const GArray *all, const gb_measurement_record *row, const char *moved,
                          char **path);

/* The path within a folder by which two inputs of one name are told apart. The caller frees it. */
char *gb_input_place(const char *path);

/* The same for a data file that a suite's kernel names. NULL if it is nowhere. */
char *gb_locate_data(const char *stored, const char *moved);
gb_status gb_fail_gone(const char *input);

/* Makes missing folders, and keeps a link that is there. */
gb_status gb_link_file(const char *path, const char *link);

/* Writes the run's files: those of --kernels, which it counts, under FOLDER/kernels, and those of
 * suites under FOLDER/suites. */
gb_status gb_restore_kernels(gb_stored_run run, const char *folder, size_t *count);

/* From such a folder. The algorithm is NULL unless a suite described it. */
gb_status gb_restore_description(const gb_measurement_record *row, const char *folder,
                                 const gb_algorithm **algorithm);

/* Replays the named run by its own rules, but for those that the options set, and prints a verdict
 * for each result. */
gb_status gb_replay_and_judge(const char *name, const gb_run_options *options,
                              gb_run_request request, gb_table_format format, int *exit_status);

/* Writes a .tar.gz with all that a replay needs to the path, or to standard output if that is NULL.
 * Inputs that have moved are looked for in `input`, a file or folder or NULL. */
gb_status gb_write_artifact(gb_store *store, int64_t run_id, const gb_algorithm *const *algorithms,
                            const char *input, const char *path);

#endif
