#include "runner/turns.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/digest.h"
#include "base/host.h"
#include "base/text.h"
#include "runner/progress.h"

/* Each core, device and run has a byte for each of these. */
typedef enum {
    USE,
    QUEUE,     /* held while waiting for USE, so that its holder cannot take it straight back */
    INTRUSION, /* held by work that went ahead out of turn */
    PURPOSES,
} purpose;

enum { POLL_MS = 5, QUIET_SECONDS = 10 };

static bool is_out_of_turn;

static int open_locks(void) {
    static bool has_complained;
    const char *path = getenv("GPUBENCH_LOCK");
    path = path && *path ? path : "/tmp/gpubench.lock";
    if (strcmp(path, "none") == 0)
        return -1;
    /* All users share the file, and Linux refuses a plain O_CREAT on another's file in /tmp. */
    int file = open(path, O_RDWR | O_CLOEXEC | O_CREAT | O_EXCL, DEFFILEMODE);
    if (file >= 0)
        fchmod(file, DEFFILEMODE);
    else if (errno == EEXIST)
        file = open(path, O_RDWR | O_CLOEXEC | O_NOFOLLOW);
    if (file < 0 && !has_complained)
        gb_progress_notice("cannot take turns with other runs: %s: %s", path, strerror(errno));
    has_complained |= file < 0;
    return file;
}

/* The cores have the first places. */
static off_t place_of(const char *name) {
    gb_digest digest = gb_digest_bytes(name, strlen(name));
    digest.hex[14] = '\0';
    return CPU_SETSIZE + strtoll(digest.hex, NULL, 16);
}

/* False if another process stands in the way. */
static bool lock_place(int file, int command, short type, off_t place, purpose why) {
    struct flock byte = {
        .l_type = type, .l_whence = SEEK_SET, .l_start = place * PURPOSES + why, .l_len = 1};
    if (fcntl(file, command, &byte))
        return errno != EAGAIN && errno != EACCES;
    return command == F_OFD_SETLK || byte.l_type == F_UNLCK;
}

static bool lock_device(const gb_turn *turn, int command, short type, purpose why) {
    const gb_device_info *device = turn->device;
    /* Without a UUID, equal cards cannot be told apart. */
    if (device && !device->is_cpu)
        return lock_place(turn->file, command, type,
                          place_of(*device->uuid ? device->uuid : device->name), why);
    cpu_set_t cores;
    if (sched_getaffinity(0, sizeof cores, &cores))
        memset(&cores, 0xff, sizeof cores);
    for (int core = 0; core < CPU_SETSIZE; core++)
        if (CPU_ISSET(core, &cores) && !lock_place(turn->file, command, type, core, why))
            return false;
    return true;
}

/* It holds all the cores or none, so two waiters never block each other. */
static bool wait_for(const gb_turn *turn, short type, purpose why, int64_t deadline) {
    static bool has_explained;
    for (int polls = 0; !lock_device(turn, F_OFD_SETLK, type, why); polls++) {
        lock_device(turn, F_OFD_SETLK, F_UNLCK, why);
        if (gb_now() >= deadline)
            return false;
        if (polls == 0)
            gb_progress_phase("waiting for another run");
        if (polls == QUIET_SECONDS * 1000 / POLL_MS && !has_explained) {
            gb_progress_notice("taking turns with another run on this machine");
            has_explained = true;
        }
        poll(NULL, 0, POLL_MS);
    }
    return true;
}

gb_turn gb_take_turn(const gb_device_info *device, bool is_timed, double patience) {
    gb_turn turn = {.file = open_locks(), .device = device};
    if (turn.file < 0)
        return turn;
    /* A run that was suspended in its turn would otherwise cost that wait for every worker. */
    int64_t deadline = is_out_of_turn ? 0 : gb_now() + (int64_t)(patience * 1e9);
    bool has_queued = wait_for(&turn, F_WRLCK, QUEUE, deadline);
    turn.is_disturbed = !wait_for(&turn, is_timed ? F_WRLCK : F_RDLCK, USE, deadline);
    lock_device(&turn, F_OFD_SETLK, F_UNLCK, QUEUE);
    is_out_of_turn = turn.is_disturbed || !has_queued;
    if (turn.is_disturbed)
        lock_device(&turn, F_OFD_SETLK, F_RDLCK, INTRUSION);
    turn.is_disturbed |= !lock_device(&turn, F_OFD_GETLK, F_WRLCK, INTRUSION);
    return turn;
}

bool gb_end_turn(gb_turn turn) {
    if (turn.file < 0)
        return false;
    bool has_intruder = !lock_device(&turn, F_OFD_GETLK, F_WRLCK, INTRUSION);
    close(turn.file);
    return turn.is_disturbed || has_intruder;
}

bool gb_claim_run(const char *uuid) {
    static int claims = -1;
    claims = claims < 0 ? open_locks() : claims;
    return claims < 0 || lock_place(claims, F_OFD_SETLK, F_WRLCK, place_of(uuid), USE);
}
