/* Files for and from other tools. */
#ifndef GB_IMPORT_IMPORT_H
#define GB_IMPORT_IMPORT_H

#include "format/format.h"
#include "plan/plan.h"
#include "results/store.h"

/* Stores other tools' results as one run, whose answers are unchecked. Each file is one process,
 * and the paths end with NULL. The run's label, command and commit are kept. Nothing is stored
 * unless every file can be read. The caller closes the store. */
gb_status gb_import(const char *const *paths, bool is_one_program, gb_run_record run,
                    const char *database, gb_stored_run *stored);

/* ---- A case as files that other programs read ---- */

/* Gives each chosen case a folder with its input, and case.json, which describes the case and names
 * its files. The table lists the folders; free it after a failure too. */
gb_status gb_generate(const gb_algorithm *const *algorithms, const gb_choice *choice,
                      const char *parent, gb_table *table);

/* ---- The results of peer scripts, which docs/plugins.md describes ---- */

/* Checks each against the reference, and adds it beside the named run's results of its case and
 * device. The paths end with NULL. Nothing is stored unless every file can be read and checked. The
 * caller closes the run's store. */
gb_status gb_import_peers(const gb_algorithm *const *algorithms, const char *const *paths,
                          const char *database, const char *name, gb_stored_run *run,
                          bool *is_any_wrong);

/* Its texts point into the document. */
typedef struct {
    const char *path;
    json_t *document;
    const char *name, *input_digest, *variant, *library, *device, *host;
    double threads;                    /* 0 if it does not say */
    const char *metric;                /* NULL when the outputs themselves are compared */
    double tolerance;                  /* relative */
    json_t *outputs;                   /* files, by the output's name */
    const gb_measurement_record *ours; /* of its case and device */
    gb_measurement_record record;
    const char *fault; /* of its keys, or NULL */
    char message[512];
} gb_peer_result;

/* Fills in the record's repetitions and datapoints. Free the result after a failure too. */
gb_status gb_read_peer_result(const char *path, gb_peer_result *peer);
void gb_free_peer_result(gb_peer_result *peer);

#endif
