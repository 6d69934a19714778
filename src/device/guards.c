/* Guard zones lie before and after every buffer and every mapped input. A stray write changes
 * them, and a stray read brings their garbage into the result. */
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/numbers.h"
#include "base/text.h"
#include "device/state.h"

enum { BEFORE, AFTER, INSIDE, SUSPECTS_EACH };

/* No one value shows in every sum, minimum and maximum, and changes under every update. */
static const uint32_t patterns[GB_GUARD_PATTERNS] = {
    0x7fa50000, /* a signalling NaN in f32, and huge in f64 and as an integer */
    0x4b3c0000, /* large and finite */
    0xfff50000, /* a signalling NaN in f64, and a negative integer */
    0xc0c50000, /* negative, and small enough for an addition to show */
    0x3c250000, /* next to zero, which is near what data hold */
    1,          /* a valid index or bin, which a test of the range lets through */
};

static size_t page_bytes(void) {
    return (size_t)sysconf(_SC_PAGESIZE);
}

static bool is_chosen(const gb_device *device, size_t index, int part) {
    gb_suspects zeroed = device->audit.zeroed;
    return zeroed.all != (zeroed.but == (int)index * SUSPECTS_EACH + part);
}

bool gb_is_zeroed(const gb_device *device, size_t index) {
    return is_chosen(device, index, INSIDE);
}

/* Each zone has its own, or a copy from one into another would leave no mark. */
static void draw_zone(const gb_device *device, size_t index, int side, char *zone, size_t bytes) {
    uint32_t salt = (uint32_t)((2 * index + side) * 2654435761U) >> 16;
    uint32_t word = patterns[device->audit.pattern];
    word |= word == 1 ? 0 : salt | 0x0101;
    if (is_chosen(device, index, side))
        word = 0;
    for (size_t i = 0; i < bytes; i += sizeof word)
        memcpy(zone + i, &word, gb_min(sizeof word, (int64_t)(bytes - i)));
}

/* The front zone and then the back one, which the caller frees. */
static char *draw_zones(const gb_device *device, size_t index) {
    const gb_allocation *guarded = gb_allocation_at(device, index);
    char *zones = gb_new(guarded->front + guarded->back, 1);
    draw_zone(device, index, BEFORE, zones, guarded->front);
    draw_zone(device, index, AFTER, zones + guarded->front, guarded->back);
    return zones;
}

static gb_status move_zones(gb_device *device, const gb_allocation *guarded, int kind,
                            char *zones) {
    gb_submission front = {.kind = kind,
                           .buffer = &guarded->whole,
                           .offset = guarded->gap,
                           .host = zones,
                           .bytes = guarded->front};
    gb_submission back = front;
    back.offset = guarded->whole.bytes - guarded->back;
    back.host = zones + guarded->front;
    back.bytes = guarded->back;
    return gb_submit_unseen(device, front) ? gb_failure() : gb_run_unseen(device, back);
}

static void protect_zones(const gb_allocation *mapped, int protection) {
    char *start = mapped->whole.host;
    size_t back = gb_round_up((int64_t)mapped->back, (int64_t)page_bytes());
    mprotect(start, mapped->front, protection);
    mprotect(start + mapped->whole.bytes - back, back, protection);
}

static gb_status paint(gb_device *device, size_t index) {
    gb_allocation *guarded = gb_allocation_at(device, index);
    if (!guarded->front)
        return GB_OK;
    bool is_mapped = guarded->whole.kind == GB_MEMORY_CASE;
    g_autofree char *zones = draw_zones(device, index);
    if (is_mapped)
        protect_zones(guarded, PROT_READ | PROT_WRITE);
    gb_status status = move_zones(device, guarded, GB_UPLOAD, zones);
    if (is_mapped)
        protect_zones(guarded, PROT_READ);
    guarded->is_painted = true;
    return status;
}

gb_status gb_paint_guards(gb_device *device, gb_allocation *allocation) {
    size_t index = device->buffers->len - 1;
    while (gb_allocation_at(device, index) != allocation)
        index--;
    return paint(device, index);
}

static gb_status paint_all(gb_device *device) {
    for (size_t i = 0; i < device->buffers->len; i++)
        if (paint(device, i))
            return gb_failure();
    return GB_OK;
}

static void add_mappings(gb_device *device, const gb_input *inputs, const char *kind) {
    size_t page = page_bytes();
    for (int i = 0; i < GB_MAX_INPUTS; i++) {
        if (!inputs[i].mapping)
            continue;
        size_t bytes = inputs[i].mapped_bytes;
        size_t back = gb_round_up((int64_t)bytes, (int64_t)page) - bytes + page;
        gb_allocation *mapped = gb_new(1, sizeof *mapped);
        *mapped = (gb_allocation){
            .buffer = {.kind = GB_MEMORY_CASE, .bytes = bytes, .host = inputs[i].mapping},
            .whole = {.kind = GB_MEMORY_CASE,
                      .bytes = page + bytes + back,
                      .host = (char *)inputs[i].mapping - page},
            .front = page,
            .back = back};
        gb_append_text(mapped->use, sizeof mapped->use, "%s %d", kind, i);
        g_ptr_array_add(device->buffers, mapped);
    }
}

gb_status gb_device_audit(gb_device *device, const gb_case *problem) {
    device->audit = (gb_audit){.problem = problem, .zeroed.but = GB_NO_SUSPECT};
    add_mappings(device, problem->inputs, "input");
    add_mappings(device, problem->derived, "derived input");
    return paint_all(device);
}

/* The offset counts from the buffer's first byte. */
static gb_finding place_of(const gb_device *device, const gb_buffer *buffer, const char *what,
                           int64_t offset) {
    gb_finding place = {0};
    bool is_before = offset < 0, is_after = offset >= (int64_t)buffer->bytes;
    gb_append_text(place.text, sizeof place.text, "%s at byte %lld, %s %s", what, (long long)offset,
                   is_before  ? "before the start of"
                   : is_after ? "past the end of"
                              : "in",
                   gb_buffer_name(device, buffer).text);
    return place;
}

/* The damage that is nearest to the buffer is the most telling. */
static gb_status check_zones(gb_device *device, size_t index, gb_finding *finding) {
    const gb_allocation *guarded = gb_allocation_at(device, index);
    int64_t front = (int64_t)guarded->front, both = front + (int64_t)guarded->back;
    g_autofree char *drawn = draw_zones(device, index), *found = gb_new(both, 1);
    gb_status status = move_zones(device, guarded, GB_DOWNLOAD, found);
    if (!status && memcmp(drawn, found, both) != 0) {
        int64_t i = front;
        while (i < both && drawn[i] == found[i])
            i++;
        if (i == both)
            for (i = front - 1; drawn[i] == found[i];)
                i--;
        *finding = place_of(device, &guarded->buffer, "out-of-bounds write:",
                            i - front + (i < front ? 0 : (int64_t)guarded->buffer.bytes));
    }
    return status;
}

gb_status gb_device_check_guards(gb_device *device, bool repaints, gb_finding *finding) {
    *finding = (gb_finding){0};
    for (size_t i = 0; i < device->buffers->len && !*finding->text; i++) {
        const gb_allocation *guarded = gb_allocation_at(device, i);
        if (guarded->is_painted && guarded->is_variants && check_zones(device, i, finding))
            return gb_failure();
    }
    if (*finding->text || !repaints)
        return GB_OK;
    device->audit.pattern = (device->audit.pattern + 1) % GB_GUARD_PATTERNS;
    return paint_all(device);
}

/* Its pages that hold nothing else. */
static void protect(const gb_device *device, const gb_allocation *allocation, bool is_sealed) {
    const gb_buffer *whole = &allocation->whole;
    char *address = gb_host_address(device, whole);
    if (!address || !allocation->front || whole->kind == GB_MEMORY_PINNED)
        return;
    size_t page = page_bytes(), skipped = (page - (uintptr_t)address % page) % page;
    int usual = whole->kind == GB_MEMORY_CASE ? PROT_READ : PROT_READ | PROT_WRITE;
    if (whole->bytes > skipped)
        mprotect(address + skipped, (whole->bytes - skipped) / page * page,
                 is_sealed ? PROT_NONE : usual);
}

/* It races with the stray work, so the buffers that were made last, as outputs are, go first. */
void gb_device_seal(gb_device *device, bool is_sealed) {
    device->audit.is_sealed |= is_sealed;
    for (size_t i = device->buffers->len; i-- > 0;)
        protect(device, gb_allocation_at(device, i), is_sealed);
    device->audit.is_sealed = is_sealed;
}

gb_finding gb_device_explain_access(const gb_device *device, const void *address) {
    GB_EACH_BUFFER (near, device) {
        const char *start = gb_host_address(device, &near->whole);
        if (!start || !near->front || (uintptr_t)address - (uintptr_t)start >= near->whole.bytes)
            continue;
        int64_t offset = (const char *)address - start - (int64_t)near->front;
        const char *what = device->audit.is_sealed
                               ? "stray work: after the last command, another thread was still"
                           : (size_t)offset < near->buffer.bytes ? "changed input: a write"
                                                                 : "out-of-bounds write:";
        return place_of(device, &near->buffer, what, offset);
    }
    return (gb_finding){0};
}

/* Local memory counts as one more buffer. */
int gb_device_suspects(const gb_device *device) {
    return (int)(device->buffers->len + !!device->audit.arrived) * SUSPECTS_EACH;
}

gb_finding gb_device_accuse(const gb_device *device, int suspect) {
    int part = suspect % SUSPECTS_EACH;
    if (suspect / SUSPECTS_EACH == (int)device->buffers->len)
        return part != INSIDE ? (gb_finding){0}
                              : (gb_finding){.text = "uninitialised memory: the result depends on "
                                                     "what local memory held before the kernel"};
    const gb_allocation *accused = gb_allocation_at(device, suspect / SUSPECTS_EACH);
    gb_finding name = gb_buffer_name(device, &accused->buffer), charge = {0};
    if (part != INSIDE && accused->front)
        gb_append_text(charge.text, sizeof charge.text,
                       "out-of-bounds read: the result depends on what lies %s of %s",
                       part == BEFORE ? "before the start" : "past the end", name.text);
    else if (part == INSIDE && gb_is_scratch(accused))
        gb_append_text(charge.text, sizeof charge.text,
                       "uninitialised memory: the result depends on what %s held before this "
                       "repetition",
                       name.text);
    charge.is_in_output = part == INSIDE && accused->is_output;
    return charge;
}

gb_status gb_device_zero_suspects(gb_device *device, gb_suspects chosen) {
    device->audit.zeroed = chosen;
    return paint_all(device);
}
