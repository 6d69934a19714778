/* The results of peer scripts, which docs/peers.md describes. */
#ifndef GB_IMPORT_PEER_H
#define GB_IMPORT_PEER_H

#include <jansson.h>

#include "results/store.h"
#include "run/cases.h"

/* Checks each against the reference, and adds it beside the run's results of its case and device.
 * The paths end with NULL. Nothing is stored unless every file can be read and checked. */
gb_status gb_import_peers(const gb_algorithm *const *algorithms, const char *const *paths,
                          gb_store *store, int64_t run_id, bool *is_any_wrong);

/* Its texts point into the document. */
typedef struct {
    const char *path;
    json_t *document;
    const char *name, *input_digest, *variant, *library, *device, *host;
    double threads;     /* 0 if it does not say */
    const char *metric; /* NULL when the outputs themselves are compared */
    double tolerance;   /* relative */
    json_t *outputs;    /* files, by the output's name */
    gb_measurement_record record;
    char message[512];
} gb_peer_result;

/* Fills in the record's repetitions and datapoints. Free the result after a failure too. */
gb_status gb_read_peer_result(const char *path, gb_peer_result *peer);
void gb_free_peer_result(gb_peer_result *peer);

/* Fills in the message, and the record's result, diffs and metrics. */
gb_status gb_check_peer(gb_ready_case *ready, gb_peer_result *peer);

#endif
