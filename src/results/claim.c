/* A run's writer locks a byte of the database's file, far beyond those that SQLite locks. */
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>

#include "results/sql.h"

bool gb_store_claim_run(gb_store *store, const char *uuid) {
    if (store->claims < 0)
        store->claims = open(store->path, O_RDWR | O_CLOEXEC);
    struct flock byte = {.l_type = F_WRLCK,
                         .l_whence = SEEK_SET,
                         .l_start = (1LL << 32) + (uint32_t)strtoul(uuid, NULL, 16),
                         .l_len = 1};
    return fcntl(store->claims, F_OFD_SETLK, &byte) == 0 || errno != EAGAIN;
}
