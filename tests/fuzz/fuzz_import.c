/* The JSON of every format that import takes, as far as a peer's times or a run in a database. */
#include <stdio.h>
#include <stdlib.h>

#include "base/text.h"
#include "fuzz.h"
#include "import/document.h"
#include "import/import.h"

static gb_status read_as_peer(const char *path) {
    gb_peer_result peer;
    gb_status status = gb_read_peer_result(path, &peer);
    gb_free_peer_result(&peer);
    return status;
}

static gb_status import_as_run(const char *path) {
    char *database = g_strdup_printf("%s.db", path);
    gb_stored_run run = {0};
    gb_status status = gb_import((const char *[]){path, NULL}, false,
                                 (gb_run_record){.command = "fuzz"}, database, &run);
    gb_close_run(&run);
    remove(database);
    free(database);
    return status;
}

static gb_status read_results(const char *path, gb_digest *digest) {
    if (read_as_peer(path) && import_as_run(path))
        return gb_failure();
    json_t *document = NULL;
    gb_status status = gb_read_document(path, &document, digest);
    json_decref(document);
    return status;
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    fuzz_text(read_results, "results.json", bytes, size);
    return 0;
}
