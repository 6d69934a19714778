#include "run/lock.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/digest.h"
#include "base/host.h"
#include "run/progress.h"

/* Each core and device has a byte for each of these. */
typedef enum {
    USE,
    QUEUE,     /* held while waiting for USE, so that its holder cannot take it straight back */
    INTRUSION, /* held by work that went ahead without the lock */
    PURPOSES,
} purpose;

enum { POLL_MS = 5, QUIET_SECONDS = 10 };

/* The file holds a mark for each core and then for the devices, which work that goes ahead without
 * the lock changes: it may be over before the work that it disturbed looks again. */
enum { DEVICE_MARKS = 1021, FILE_SIZE = (CPU_SETSIZE + DEVICE_MARKS) * sizeof(uint64_t) };

static bool has_gone_ahead;

static int give_up_locking(const char *path, const char *why) {
    static bool has_complained;
    if (!has_complained)
        gb_progress_notice("cannot lock devices against other runs: %s: %s", path, why);
    has_complained = true;
    return -1;
}

static int open_locks(void) {
    const char *path = gb_variable_or("GPUBENCH_LOCK", "/tmp/gpubench.lock");
    if (strcmp(path, "none") == 0)
        return -1;
    /* All users share the file, and Linux refuses a plain O_CREAT on another's file in /tmp. */
    int file = open(path, O_RDWR | O_CLOEXEC | O_CREAT | O_EXCL, DEFFILEMODE);
    if (file >= 0)
        fchmod(file, DEFFILEMODE);
    else if (errno == EEXIST)
        file = open(path, O_RDWR | O_CLOEXEC | O_NOFOLLOW);
    if (file < 0)
        return give_up_locking(path, strerror(errno));
    off_t size = lseek(file, 0, SEEK_END);
    if (size == FILE_SIZE || (size == 0 && ftruncate(file, FILE_SIZE) == 0))
        return file;
    close(file);
    return give_up_locking(path, "it is not a lock file");
}

/* The cores have the first places. Without a UUID, equal cards cannot be told apart. */
static size_t find_places(const gb_device_info *device, off_t places[CPU_SETSIZE]) {
    if (device && !device->is_cpu) {
        const char *name = *device->uuid ? device->uuid : device->name;
        gb_digest digest = gb_digest_bytes(name, strlen(name));
        digest.hex[14] = '\0';
        places[0] = CPU_SETSIZE + strtoll(digest.hex, NULL, 16);
        return 1;
    }
    cpu_set_t cores;
    if (sched_getaffinity(0, sizeof cores, &cores))
        memset(&cores, 0xff, sizeof cores);
    size_t count = 0;
    for (int core = 0; core < CPU_SETSIZE; core++)
        if (CPU_ISSET(core, &cores))
            places[count++] = core;
    return count;
}

/* False if another process stands in the way. */
static bool lock_place(int file, int command, short type, off_t place, purpose why) {
    struct flock byte = {
        .l_type = type, .l_whence = SEEK_SET, .l_start = place * PURPOSES + why, .l_len = 1};
    if (fcntl(file, command, &byte))
        return errno != EAGAIN && errno != EACCES;
    return command == F_OFD_SETLK || byte.l_type == F_UNLCK;
}

static bool lock_places(const gb_device_lock *lock, int command, short type, purpose why) {
    for (size_t i = 0; i < lock->count; i++)
        if (!lock_place(lock->file, command, type, lock->places[i], why))
            return false;
    return true;
}

/* The sum of the device's marks, after adding to each. */
static uint64_t add_to_marks(const gb_device_lock *lock, uint64_t more) {
    uint64_t sum = 0;
    for (size_t i = 0; i < lock->count; i++) {
        off_t place = lock->places[i];
        off_t slot = place < CPU_SETSIZE ? place : CPU_SETSIZE + place % DEVICE_MARKS;
        uint64_t mark = 0;
        if (pread(lock->file, &mark, sizeof mark, slot * (off_t)sizeof mark) < 0)
            continue;
        mark += more;
        if (!more || pwrite(lock->file, &mark, sizeof mark, slot * (off_t)sizeof mark) > 0)
            sum += mark;
    }
    return sum;
}

/* It holds all the cores or none, so two waiters never block each other. */
static bool wait_for(const gb_device_lock *lock, short type, purpose why, int64_t deadline) {
    static bool has_explained;
    for (int polls = 0; !lock_places(lock, F_OFD_SETLK, type, why); polls++) {
        lock_places(lock, F_OFD_SETLK, F_UNLCK, why);
        if (gb_now() >= deadline)
            return false;
        if (polls == 0)
            gb_progress_phase("waiting for another run");
        if (polls == QUIET_SECONDS * 1000 / POLL_MS && !has_explained) {
            gb_progress_notice("waiting for the device's lock, which another run holds");
            has_explained = true;
        }
        poll(NULL, 0, POLL_MS);
    }
    return true;
}

gb_device_lock gb_lock_device(const gb_device_info *device, bool is_timed, double patience) {
    gb_device_lock lock = {.file = open_locks()};
    if (lock.file < 0)
        return lock;
    lock.places = gb_new(CPU_SETSIZE, sizeof *lock.places);
    lock.count = find_places(device, lock.places);
    /* A run that was suspended with the lock would otherwise cost that wait for every worker. */
    int64_t deadline = has_gone_ahead ? 0 : gb_now() + (int64_t)(patience * 1e9);
    bool has_queued = wait_for(&lock, F_WRLCK, QUEUE, deadline);
    lock.is_disturbed = !wait_for(&lock, is_timed ? F_WRLCK : F_RDLCK, USE, deadline);
    lock_places(&lock, F_OFD_SETLK, F_UNLCK, QUEUE);
    has_gone_ahead = lock.is_disturbed || !has_queued;
    if (lock.is_disturbed)
        lock_places(&lock, F_OFD_SETLK, F_RDLCK, INTRUSION);
    lock.marks = add_to_marks(&lock, lock.is_disturbed);
    lock.is_disturbed |= !lock_places(&lock, F_OFD_GETLK, F_WRLCK, INTRUSION);
    return lock;
}

bool gb_unlock_device(gb_device_lock lock) {
    if (lock.file < 0)
        return false;
    bool has_intruder = add_to_marks(&lock, 0) != lock.marks;
    close(lock.file);
    free(lock.places);
    return lock.is_disturbed || has_intruder;
}
