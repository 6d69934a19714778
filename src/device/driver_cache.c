/* Sealing and mending OpenCL drivers' caches. */
#include <errno.h>
#include <fcntl.h>
#include <fts.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/files.h"
#include "device/opencl_api.h"

static struct timespec entered; /* by the file system's clock */

gb_status gb_choose_driver_cache(const char *name) {
    g_autofree char *folder = gb_cache_path("opencl", name);
    gb_status status = gb_make_folders(folder);
    if (!status && access(folder, W_OK))
        status = gb_fail(GB_FAILED, "cannot write in %s: %s", folder, strerror(errno));
    setenv("POCL_CACHE_DIR", folder, 1);
    setenv("CUDA_CACHE_PATH", folder, 1);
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

static bool matches_seal(const char *path, const char *seal_path) {
    g_autofree char *seal = NULL;
    size_t size = 0;
    return !gb_read_file(seal_path, sizeof(gb_digest), &seal, &size) &&
           strcmp(seal, gb_digest_file(path, SIZE_MAX).hex) == 0;
}

typedef enum { SEAL_NEW, MEND_SEALED, MEND_ALL } chore;

static void tend_file(const char *path, chore task) {
    g_autofree char *seal_path = g_strdup_printf("%s.seal", path);
    bool is_sealed = access(seal_path, F_OK) == 0;
    if (task == SEAL_NEW && !is_sealed) {
        gb_digest digest = gb_digest_file(path, SIZE_MAX);
        gb_write_file(seal_path, digest.hex, strlen(digest.hex));
    } else if ((task == MEND_ALL || (task == MEND_SEALED && is_sealed)) &&
               !matches_seal(path, seal_path)) {
        unlink(path);
        unlink(seal_path);
    }
}

static bool is_before(struct timespec a, struct timespec b) {
    return a.tv_sec == b.tv_sec ? a.tv_nsec < b.tv_nsec : a.tv_sec < b.tv_sec;
}

/* With no `since`, files of any age. */
static void tend_folder(const char *name, chore task, const struct timespec *since) {
    char *roots[] = {gb_cache_path("opencl", name), NULL};
    FTS *walk = fts_open(roots, FTS_PHYSICAL | FTS_COMFOLLOW | FTS_NOCHDIR, NULL);
    for (const FTSENT *entry; walk && (entry = fts_read(walk));)
        if (is_compiled(entry) && !(since && is_before(entry->fts_statp->st_mtim, *since)))
            tend_file(entry->fts_path, task);
    if (walk)
        fts_close(walk);
    free(roots[0]);
}

/* Gives -1 if it cannot be had. NFS shares the locks of files between hosts, but not of folders. */
static int lock_folder(const char *name, int how) {
    g_autofree char *folder = gb_cache_path("opencl", name),
                    *path = g_strdup_printf("%s/lock", folder);
    int descriptor = open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0666);
    if (descriptor < 0 || flock(descriptor, how) == 0)
        return descriptor;
    close(descriptor);
    return -1;
}

int gb_enter_driver_cache(const char *name) {
    int descriptor = lock_folder(name, LOCK_SH);
    struct stat lock;
    if (descriptor >= 0 && !futimens(descriptor, NULL) && !fstat(descriptor, &lock))
        entered = lock.st_mtim;
    return descriptor;
}

void gb_leave_driver_cache(const char *name, int descriptor) {
    tend_folder(name, SEAL_NEW, &entered);
    if (descriptor >= 0)
        close(descriptor);
}

void gb_mend_driver_cache(const char *name) {
    int descriptor = lock_folder(name, LOCK_EX | LOCK_NB);
    tend_folder(name, descriptor >= 0 ? MEND_ALL : MEND_SEALED, NULL);
    if (descriptor >= 0)
        close(descriptor);
}
