/* An open device, as the files behind gpubench/device.h share it. Each calls only those before it:
 * books, unseen, trace, guards, commands, sequence, memory, the backends, device, and the checks.
 */
#ifndef GB_DEVICE_STATE_H
#define GB_DEVICE_STATE_H

#include "device/audit.h"
#include "device/clock.h"
#include "device/device.h"

typedef struct {
    gb_step step;
    void *event;
    bool is_kernel, is_transfer;
    void *first_event; /* set if the command is several launches, of which event is the last */
} gb_pending;

enum { GB_SECTIONS = 64 };

/* Checksums of a buffer's sections, which tell where it has changed. */
typedef struct {
    uint64_t sections[GB_SECTIONS];
} gb_fingerprint;

/* What a buffer held when the first repetition began. */
typedef enum {
    GB_GARBAGE,
    GB_FILLED,   /* with one byte */
    GB_UPLOADED, /* with anything else */
    GB_EXPOSED,  /* to a kernel or to native code, which may have written it */
} gb_contents;

/* A buffer, with the books on it. Every gb_buffer of a variant's is the start of one. */
typedef struct {
    gb_buffer buffer;
    gb_buffer whole; /* the allocation: a gap, a guard zone, the buffer, and another zone */
    size_t gap, front, back;
    bool is_painted;

    bool is_variants; /* it has a number in messages, and lives until the device is cleared */
    char use[96];     /* its first, for messages */
    gb_contents contents;
    unsigned char byte; /* if it was filled */
    gb_array source;    /* of an upload; the data is NULL unless it is the case's */
    bool is_input;      /* it must keep this fingerprint */
    void *copy;         /* of an input that has no source, if it is small */
    gb_fingerprint fingerprint, when_muted;
    bool is_native;   /* its handle was given out */
    bool is_restored; /* by a fill or an upload in the latest restart */
    bool is_output;   /* `read` downloads it */
    bool is_late;     /* it was made after the first restart */
} gb_allocation;

typedef struct {
    const gb_case *problem; /* NULL unless the device is audited */
    bool is_settled, is_sealed;
    gb_phase phase;
    int pattern;
    gb_suspects zeroed;
    gb_allocation *changed;    /* the input that was last found to be */
    bool has_indirect_outputs; /* `iterate` downloads, or `read` does more than that */
    const gb_needle *needle;   /* may be NULL */
    const gb_buffer *got_needle;
    int64_t waits_before_needle;
    bool is_muted, captures, left_a_fork;
    int muted_waits;
    bool may_pin; /* a program asks for lines to be evicted last */
    gb_buffer *sections, *arrived;
    int64_t survey_word, local_bytes; /* the second as a survey began */
} gb_audit;

struct gb_device {
    const gb_backend *backend;
    void *state; /* the backend's */
    gb_device_info info;
    const char *kernel_folder;
    gb_device_totals totals;
    GPtrArray *buffers;   /* gb_allocation */
    GPtrArray *sequences; /* their memory */
    GArray *pending;      /* gb_pending: the commands not yet collected */
    gb_event collected;   /* events up to this one are over and forgotten */
    gb_buffer *cache_filler;
    struct gb_trace *trace; /* may be NULL */
    bool is_held;
    bool is_unordered; /* it has had commands that are not ours, or not on the first queue */
    bool skips_waits;
    double bandwidth; /* the best that a flush or a test has seen, in bytes a nanosecond */
    gb_device_clock clock;
    GHashTable *own_code; /* programs by their file, and kernels by their name */
    int64_t returned;     /* when the host last came back from the device */
    gb_audit audit;
};

static inline gb_allocation *gb_allocation_at(const gb_device *device, size_t index) {
    return device->buffers->pdata[index];
}

/* None may be added meanwhile. */
// NOLINTBEGIN(bugprone-macro-parentheses): a declaration cannot have them.
#define GB_EACH_BUFFER(each, device)                                                               \
    for (gb_allocation **place = (gb_allocation **)(device)->buffers->pdata, *each;                \
         place && (void **)place != (device)->buffers->pdata + (device)->buffers->len &&           \
         (each = *place);                                                                          \
         place++)
// NOLINTEND(bugprone-macro-parentheses)

/* Its place among the variant's buffers. */
size_t gb_buffer_number(const gb_device *device, const gb_buffer *buffer);

/* Where the host can reach it, or NULL. */
char *gb_host_address(const gb_device *device, const gb_buffer *buffer);

/* It gets guard zones if it is a variant's, but no contents. */
gb_status gb_device_allocate(gb_device *device, gb_buffer wanted, bool is_variants,
                             gb_buffer **buffer);
/* As gb_buffer_new, with no count of its bytes. */
gb_status gb_new_with_garbage(gb_device *device, gb_buffer wanted, gb_buffer **buffer);
void gb_release_buffers(gb_device *device, bool only_variants);

/* Waits for the backend, and keeps no books on that. */
gb_status gb_drain(gb_device *device);

/* A command on any kind of memory, which no timeline or trace shows. The second also drains. */
gb_status gb_submit_unseen(gb_device *device, gb_submission command);
gb_status gb_run_unseen(gb_device *device, gb_submission command);
gb_status gb_fetch_unseen(gb_device *device, const gb_buffer *buffer, size_t offset, void *host,
                          size_t bytes);

gb_status gb_erase(gb_device *device, const gb_buffer *buffer, size_t offset, size_t bytes);

bool gb_lies_in(const gb_input *inputs, const void *address);
bool gb_is_uniform(const unsigned char *bytes, size_t size);
bool gb_is_on_device(const gb_allocation *allocation); /* and is the variant's from the start */

gb_status gb_paint_guards(gb_device *device, gb_allocation *allocation);
/* Whether gb_device_spoil puts garbage into it, and whether that is to be zeros. */
bool gb_is_scratch(const gb_allocation *allocation);
bool gb_is_zeroed(const gb_device *device, size_t index);
unsigned char gb_garbage_for(const gb_device *device, size_t index, int round);

/* These keep the books. */
void gb_note_program(gb_device *device, const gb_build *build);
void gb_note_command(gb_device *device, gb_step step, const gb_submission *command);
void gb_note_source(gb_device *device, gb_buffer *buffer, const gb_array *source);
void gb_note_host_time(gb_device *device);

bool gb_sums_on_device(const gb_device *device);
/* Of a buffer's first bytes. */
gb_status gb_fingerprint_of(gb_device *device, const gb_buffer *buffer, size_t bytes,
                            gb_fingerprint *fingerprint);
/* The bytes of the first section that differs. False if none does. */
bool gb_find_change(const gb_fingerprint *a, const gb_fingerprint *b, size_t bytes, size_t *first,
                    size_t *last);

/* Builds it the first time. The file is the device layer's own, and --kernels does not reach it.
 * Both texts must be constants. */
gb_status gb_find_own_kernel(gb_device *device, const char *file, const char *name, void **kernel);

gb_status gb_check_queue(gb_step step);
gb_status gb_check_launch(const gb_device *device, const char *stage, const gb_submission *launch,
                          int most_args);

/* Checks that a transfer stays inside its buffer, queues the command and notes its event. */
gb_status gb_device_submit(gb_device *device, gb_step step, gb_submission command);

/* ---- trace.c ----
 * Writes down what a device is asked to do. Each line is flushed before the driver sees the work.
 * All of these do nothing until gb_device_trace has been called. */

gb_status gb_trace_program(gb_device *device, const gb_build *build);
void gb_trace_kernel(gb_device *device, const void *kernel, const char *name);
void gb_trace_command(gb_device *device, gb_step step, const gb_submission *command);
void gb_trace_close(gb_device *device);

#endif
