/* The results of peer scripts, which docs/peers.md describes. */
#ifndef GB_IMPORT_PEER_H
#define GB_IMPORT_PEER_H

#include <jansson.h>

#include <gpubench/algorithm.h>

#include "results/store.h"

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
    char message[512];
} gb_peer_result;

/* Fills in the record's repetitions and datapoints. Free the result after a failure too. */
gb_status gb_read_peer_result(const char *path, gb_peer_result *peer);
void gb_free_peer_result(gb_peer_result *peer);

#endif
