/* What the runner asks of a device to catch a variant that does not cooperate: guard zones, garbage
 * in new memory, and a record of what each buffer holds. docs/measuring.md says what each is for.
 */
#ifndef GB_DEVICE_AUDIT_H
#define GB_DEVICE_AUDIT_H

#include <gpubench/algorithm.h>

#include "base/alloc.h"
#include "base/digest.h"

/* Huge in every type. It is not the byte of gb_poison, nor any that code would set on purpose. */
enum { GB_FIRST_GARBAGE = 0x7e };

/* Empty if there is no fault. */
typedef struct {
    char text[512];
    bool is_in_output; /* it is about what a buffer holds that `read` downloads */
} gb_finding;

/* Which of the variant's functions is running. */
typedef enum { GB_IN_RUNNER, GB_IN_OPEN, GB_IN_RESTART, GB_IN_ITERATE, GB_IN_READ } gb_phase;

/* Call it before the variant opens. Each of the case's mappings must be private and read-only, with
 * a spare page of that kind on either side. */
gb_status gb_device_audit(gb_device *device, const gb_case *problem);
void gb_device_enter(gb_device *device, gb_phase phase);

/* ---- guards.c ---- */

/* Finds a damaged guard zone, or else paints them all with the next of a few patterns. */
enum { GB_GUARD_PATTERNS = 6 };
gb_status gb_device_check_guards(gb_device *device, bool repaints, gb_finding *finding);

/* While the host's buffers are sealed, any access to them is a segmentation fault. */
void gb_device_seal(gb_device *device, bool is_sealed);

/* For a segmentation fault's address. */
gb_finding gb_device_explain_access(const gb_device *device, const void *address);

/* A suspect is garbage that a result may depend on: a guard zone, a buffer's first contents, or
 * local memory. Those that are chosen hold zeros instead, from the next gb_device_spoil on. */
enum { GB_NO_SUSPECT = -1 };
typedef struct {
    bool all; /* or else none */
    int but;
} gb_suspects;
int gb_device_suspects(const gb_device *device);
gb_finding gb_device_accuse(const gb_device *device, int suspect); /* empty if it holds none */
gb_status gb_device_zero_suspects(gb_device *device, gb_suspects chosen);

/* ---- contents.c ---- */

size_t gb_input_bytes(const gb_case *problem);

/* After the first restart: learns which buffers are inputs, and which nothing has written. */
gb_status gb_device_settle(gb_device *device);
bool gb_device_is_settled(const gb_device *device);

/* Before a restart: puts garbage back where there was garbage then, or only in outputs. */
enum { GB_GARBAGE_PATTERNS = 4 };
gb_status gb_device_spoil(gb_device *device, int round, bool only_outputs);

/* Finds an input that differs from what it was when the device settled. */
gb_status gb_device_check_inputs(gb_device *device, gb_finding *finding);

/* Puts garbage where that input differs, if that is known, and takes it for no input. */
gb_status gb_device_erase_changes(gb_device *device, unsigned char garbage, bool *is_erased);

/* Uploads again what came straight from the case, whose mappings now hold other values. Buffers
 * that are worked on in place may be left as they are. */
gb_status gb_device_reload(gb_device *device, bool is_in_place_too);

/* Whether that replaces all of the input that the device has: nothing was made of it beforehand. */
bool gb_device_holds_plain_input(const gb_device *device);

/* "buffer 1 (4096 bytes, argument 1 of stage add)" */
gb_finding gb_buffer_name(const gb_device *device, const gb_buffer *buffer);
void gb_name_buffer(gb_buffer *buffer, const char *argument); /* in place of its first use */

/* Of the buffers that `read` downloads. The second is empty unless they decide the outputs, and
 * this is faster than reading them. */
gb_status gb_device_digest_downloads(gb_device *device, gb_digest *digest);
gb_status gb_device_digest_outputs(gb_device *device, gb_digest *digest);

/* ---- local.c ---- */

/* After a restart: puts garbage into local memory. To be sure of each of a CPU's threads takes
 * long.
 */
gb_status gb_device_soil_local_memory(gb_device *device, int round, bool must_meet_all);

/* Finds kernels between these two that change more of it than they have. */
gb_status gb_device_start_survey(gb_device *device, bool *can_tell);
gb_status gb_device_end_survey(gb_device *device, gb_finding *finding);

/* ---- needles.c ---- */

/* A few bytes of an array, and where they stand in it. */
enum { GB_NEEDLE_BYTES = 64 };
typedef struct {
    size_t offset, size;
    unsigned char bytes[GB_NEEDLE_BYTES];
} gb_needle;

/* Puts garbage in its place in each buffer that has it there. The holder is one of those, or NULL.
 */
gb_status gb_device_erase_needle(gb_device *device, const gb_needle *needle,
                                 const gb_buffer **holder);

/* Looks for it, unless it is NULL, in what is uploaded before the host next waits. Gives the buffer
 * to which the needle of the call before went, or NULL. */
const gb_buffer *gb_device_watch_uploads(gb_device *device, const gb_needle *needle);

/* ---- snapshots.c ---- */

typedef struct {
    gb_finding name;
    size_t bytes;
    char *data;
    bool is_output;
} gb_buffer_copy;

/* A snapshot has one of those for each buffer that the variant can write. It also fits the buffers
 * of a later `open`. */
size_t gb_snapshot_bytes(const gb_device *device);
gb_status gb_take_snapshot(gb_device *device, GArray **snapshot);
gb_status gb_restore_snapshot(gb_device *device, const GArray *snapshot);

/* ---- muting.c ---- */

/* While it is muted, the device drops every command, and soon refuses to be waited for. So a buffer
 * that changes meanwhile was written by other means, which unmuting reports. If `captures`, native
 * calls are still made where their stream's work can be discarded. */
gb_status gb_device_mute(gb_device *device, bool captures);
gb_status gb_device_unmute(gb_device *device, gb_finding *finding);

#endif
