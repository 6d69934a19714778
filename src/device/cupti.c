#include "device/cupti.h"

#include <stdlib.h>
#include <string.h>

#include "base/host.h"
#include "base/text.h"
#include "device/cuda_api.h"
#include "device/libraries.h"
#include "device/toolchain.h"

typedef void callback(void *context, int domain, uint32_t call, const void *about);
typedef void buffer_giver(uint8_t **buffer, size_t *size, size_t *most_records);
typedef void buffer_taker(void *context, uint32_t stream, uint8_t *buffer, size_t size,
                          size_t used);

static struct {
    int (*Subscribe)(void **subscriber, callback *function, void *context);
    int (*EnableCallback)(uint32_t enable, void *subscriber, int domain, uint32_t call);
    int (*ActivityRegisterCallbacks)(buffer_giver *give, buffer_taker *take);
    int (*ActivityEnable)(int kind);
    int (*ActivityDisable)(int kind);
    int (*ActivityFlushAll)(uint32_t flags);
    int (*ActivityGetNextRecord)(uint8_t *buffer, size_t used, uint8_t **record);
    int (*GetResultString)(int error, const char **text);
} cupti;

/* The versions whose layouts these are. */
enum { OLDEST = 12, NEWEST = 13 };
enum { COPY = 1, FILL = 2, CONCURRENT_KERNEL = 10, GRAPH = 51 };
enum { DRIVER_DOMAIN = 1, DRIVER_GET_VERSION = 2, PLACE_IN_CALLBACK = 64 };

/* Where each kind of record has its start and end, and the place of the call that queued it. */
static const struct {
    int kind;
    size_t interval, place;
} layouts[] = {
    {CONCURRENT_KERNEL, 16, 92},
    {COPY, 16, 44},
    {FILL, 16, 44},
    {GRAPH, 8, 4}, /* as a whole, since records of its kernels would part them */
};

typedef struct {
    gb_cupti_place place;
    gb_interval interval;
} record;

static GArray *records; /* a thread of CUPTI's may add to them */
static GMutex records_lock;
static bool are_records_whole;
static _Thread_local gb_cupti_place latest_place;

static gb_status check(int error, const char *call) {
    const char *text = "an unknown error";
    if (error)
        cupti.GetResultString(error, &text);
    return error ? gb_fail(GB_UNSUPPORTED, "%s failed with %s", call, text) : GB_OK;
}

static void note_place(void *context, int domain, uint32_t call, const void *about) {
    (void)context, (void)domain, (void)call;
    memcpy(&latest_place, (const char *)about + PLACE_IN_CALLBACK, sizeof latest_place);
}

static void give_buffer(uint8_t **buffer, size_t *size, size_t *most_records) {
    *size = 64 << 10;
    *buffer = g_malloc(*size);
    *most_records = 0;
}

static void take_buffer(void *context, uint32_t stream, uint8_t *buffer, size_t size, size_t used) {
    (void)context, (void)stream, (void)size;
    g_mutex_lock(&records_lock);
    for (uint8_t *bytes = NULL; !cupti.ActivityGetNextRecord(buffer, used, &bytes);) {
        GB_EACH (layout, layouts, G_N_ELEMENTS(layouts)) {
            if (memcmp(bytes, &layout->kind, sizeof layout->kind) != 0)
                continue;
            record *added = gb_append(records, NULL);
            memcpy(&added->interval, bytes + layout->interval, sizeof added->interval);
            memcpy(&added->place, bytes + layout->place, sizeof added->place);
        }
    }
    g_mutex_unlock(&records_lock);
    g_free(buffer);
}

#define SYMBOL(name)                                                                               \
    { "cupti" #name, &cupti.name }

static gb_status load(void) {
    static const gb_symbol symbols[] = {SYMBOL(Subscribe),
                                        SYMBOL(EnableCallback),
                                        SYMBOL(ActivityRegisterCallbacks),
                                        SYMBOL(ActivityEnable),
                                        SYMBOL(ActivityDisable),
                                        SYMBOL(ActivityFlushAll),
                                        SYMBOL(ActivityGetNextRecord),
                                        SYMBOL(GetResultString),
                                        {0}};
    const char *chosen = gb_variable_or("GPUBENCH_CUPTI", "");
    const char *toolkit = gb_cuda_home();
    if (strcmp(chosen, "off") == 0)
        return gb_fail(GB_UNSUPPORTED, "GPUBENCH_CUPTI is off");
    /* Nsight and compute-sanitizer come in this way, and their records are not ours to take. */
    if (getenv("CUDA_INJECTION64_PATH"))
        return gb_fail(GB_UNSUPPORTED, "another tool is attached");
    g_autoptr(GPtrArray) paths = gb_new_memory();
    int version = 0;
    cu.DriverGetVersion(&version);
    if (*chosen)
        gb_keep_text(paths, "%s", chosen);
    for (int major = CLAMP(version / 1000, OLDEST, NEWEST); major >= OLDEST && !*chosen; major--) {
        gb_keep_text(paths, "libcupti.so.%d", major);
        gb_keep_text(paths, "%s/lib64/libcupti.so.%d", toolkit, major);
        gb_keep_text(paths, "%s/extras/CUPTI/lib64/libcupti.so.%d", toolkit, major);
    }
    g_ptr_array_add(paths, NULL);
    if (!gb_library_load((const char *const *)paths->pdata, symbols))
        return GB_OK;
    return *chosen
               ? gb_fail(GB_FAILED, "GPUBENCH_CUPTI must name the library, or be off: %s",
                         gb_error_message())
               : gb_fail(GB_UNSUPPORTED, "%s; set GPUBENCH_CUPTI to its path", gb_error_message());
}

/* Only one tool in a process can subscribe, which also keeps us from a profiler's records. */
static gb_status start(void) {
    static void *subscriber;
    if (load() ||
        (!subscriber && check(cupti.Subscribe(&subscriber, note_place, NULL), "cuptiSubscribe")) ||
        check(cupti.EnableCallback(true, subscriber, DRIVER_DOMAIN, DRIVER_GET_VERSION),
              "cuptiEnableCallback") ||
        check(cupti.ActivityRegisterCallbacks(give_buffer, take_buffer),
              "cuptiActivityRegisterCallbacks"))
        return gb_failure();
    records = GB_ARRAY_OF(record);
    return GB_OK;
}

gb_status gb_cupti_record(bool is_recording) {
    if (!records && !is_recording)
        return GB_OK;
    if (!records && start())
        return gb_failure();
    g_mutex_lock(&records_lock);
    g_array_set_size(records, 0);
    g_mutex_unlock(&records_lock);
    GB_EACH (layout, layouts, G_N_ELEMENTS(layouts)) {
        if (is_recording && check(cupti.ActivityEnable(layout->kind), "cuptiActivityEnable"))
            return gb_failure();
        /* CUPTI 13.0 crashes on recording a graph that was made while it recorded none. */
        if (!is_recording && layout->kind != GRAPH)
            cupti.ActivityDisable(layout->kind);
    }
    return GB_OK;
}

/* CUPTI numbers every call, and tells the number of this one, which does nothing else. */
gb_cupti_place gb_cupti_here(void) {
    int version = 0;
    cu.DriverGetVersion(&version);
    are_records_whole = false;
    return latest_place;
}

static int by_place(const void *first, const void *second) {
    const record *a = first, *b = second;
    return (a->place > b->place) - (a->place < b->place);
}

static size_t count_until(gb_cupti_place place) {
    size_t low = 0, high = records->len;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (g_array_index(records, record, middle).place > place)
            high = middle;
        else
            low = middle + 1;
    }
    return low;
}

bool gb_cupti_interval(gb_cupti_place first, gb_cupti_place last, gb_interval *interval) {
    enum { EVEN_IF_INCOMPLETE = 1 };
    if (!are_records_whole)
        cupti.ActivityFlushAll(EVEN_IF_INCOMPLETE);
    g_mutex_lock(&records_lock);
    if (!are_records_whole)
        g_array_sort(records, by_place);
    are_records_whole = true;
    *interval = (gb_interval){INT64_MAX, 0};
    bool have_times = true; /* CUPTI may have had no room for them */
    for (size_t i = count_until(first), end = count_until(last); i < end; i++) {
        gb_interval each = g_array_index(records, record, i).interval;
        have_times &= each.start && each.end;
        *interval = (gb_interval){MIN(interval->start, each.start), MAX(interval->end, each.end)};
    }
    g_mutex_unlock(&records_lock);
    return have_times && interval->end > 0;
}
