#include "device/driver_cache.h"

#include <errno.h>
#include <fts.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/digest.h"
#include "base/files.h"
#include "base/text.h"

enum { LARGEST_FILE = 1 << 30 };

gb_status gb_choose_driver_cache(const char *name) {
    char *folder = gb_cache_path("opencl", name);
    gb_status status = gb_make_folders(folder);
    if (!status && access(folder, W_OK))
        status = gb_fail(GB_FAILED, "cannot write in %s: %s", folder, strerror(errno));
    setenv("POCL_CACHE_DIR", folder, 1);
    setenv("CUDA_CACHE_PATH", folder, 1);
    free(folder);
    return status;
}

/* A program's bitcode or a kernel's library, which PoCL moves into place once it is whole. What
 * lies higher up is temporary. */
static bool is_compiled(const FTSENT *entry) {
    const char *ending = strrchr(entry->fts_name, '.');
    return entry->fts_info == FTS_F && entry->fts_level > 2 &&
           (strcmp(entry->fts_name, "program.bc") == 0 ||
            (entry->fts_level > 3 && ending && strcmp(ending, ".so") == 0));
}

static void tend_file(const char *path, bool mends) {
    char *seal_path = gb_format("%s.seal", path), *contents = NULL, *seal = NULL;
    bool is_sealed = access(seal_path, F_OK) == 0;
    size_t size = 0;
    if ((mends || !is_sealed) && !gb_read_file(path, LARGEST_FILE, &contents, &size)) {
        gb_digest digest = gb_digest_bytes(contents, size);
        /* After a power cut, a new file is often empty. */
        if (!is_sealed && size > 0) {
            gb_write_file(seal_path, digest.hex, strlen(digest.hex));
        } else if (gb_read_file(seal_path, sizeof digest, &seal, &size) ||
                   strcmp(seal, digest.hex) != 0) {
            unlink(path);
            unlink(seal_path);
        }
    }
    free(seal);
    free(contents);
    free(seal_path);
}

static void tend_folder(const char *name, bool mends) {
    char *roots[] = {gb_cache_path("opencl", name), NULL};
    FTS *walk = fts_open(roots, FTS_PHYSICAL | FTS_COMFOLLOW | FTS_NOCHDIR, NULL);
    for (const FTSENT *entry; walk && (entry = fts_read(walk));)
        if (is_compiled(entry))
            tend_file(entry->fts_path, mends);
    if (walk)
        fts_close(walk);
    free(roots[0]);
}

void gb_seal_driver_cache(const char *name) {
    tend_folder(name, false);
}

void gb_mend_driver_cache(const char *name) {
    tend_folder(name, true);
}
