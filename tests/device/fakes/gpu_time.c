/* One stream on a simulated clock, as both the CUDA driver and CUPTI show it. A kernel takes 1 us
 * and 1 ns a group, and 1 us passes before it. An event takes 1.5 us, and a record makes the groups
 * a tenth slower. FAKE_TICK is the clock's step, and FAKE_BLANK=1 loses the records' times. */
#include <stdint.h>
#include <unistd.h>

#include "fakes/fake.h"

enum { KERNEL = 10, RECORD_WORDS = 12, MOST_RECORDS = 512 };

static int64_t now = 1000000;
static uint32_t calls;
static bool is_recording;
static int64_t records[MOST_RECORDS][RECORD_WORDS];
static size_t record_count;

static void (*on_call)(void *context, int domain, uint32_t call, const void *about);
static void (*give)(int64_t **buffer, size_t *size, size_t *most_records);
static void (*take)(void *context, uint32_t stream, int64_t *buffer, size_t size, size_t used);

static int64_t reading(void) {
    return now - now % fake_number("FAKE_TICK", 32);
}

int cuDriverGetVersion(int *version) {
    uint32_t about[17] = {[16] = ++calls};
    if (on_call)
        on_call(NULL, 1, 2, about);
    *version = fake_number("FAKE_CUDA_VERSION", 13000);
    return 0;
}

int cuLaunchKernel(void *kernel, unsigned groups) {
    (void)kernel;
    now += 1000;
    int64_t start = reading();
    now += 1000 + groups + (is_recording ? groups / 10 : 0);
    bool is_blank = fake_number("FAKE_BLANK", 0);
    if (is_recording && record_count < MOST_RECORDS)
        memcpy(records[record_count++],
               (int64_t[RECORD_WORDS]){KERNEL, 0, is_blank ? 0 : start,
                                       is_blank ? 0 : reading(), [11] = (int64_t)++calls << 32},
               sizeof *records);
    return fake_outcome("cuLaunchKernel");
}

int cuLaunchHostFunc(void) {
    now += 100000;
    return 0;
}

int cuEventCreate(int64_t **event, unsigned is_untimed) {
    *event = is_untimed ? NULL : calloc(1, sizeof **event);
    return 0;
}

int cuEventDestroy_v2(int64_t *event) {
    free(event);
    return 0;
}

int cuEventRecord(int64_t *event) {
    if (event) {
        now += 1500;
        *event = reading();
    }
    return 0;
}

int cuEventElapsedTime(float *milliseconds, const int64_t *start, const int64_t *end) {
    *milliseconds = (float)(*end - *start) / 1e6f;
    return 0;
}

/* The host must take longer than the device, and the next start falls anywhere in a tick. */
int cuCtxSynchronize(void) {
    static unsigned seed = 1;
    now += rand_r(&seed) % 4096;
    usleep(200);
    return fake_outcome("cuCtxSynchronize");
}

int cuptiSubscribe(void **subscriber, __typeof__(on_call) function) {
    *subscriber = &on_call;
    on_call = function;
    return fake_outcome("cuptiSubscribe");
}

int cuptiActivityRegisterCallbacks(__typeof__(give) giver, __typeof__(take) taker) {
    give = giver;
    take = taker;
    return 0;
}

int cuptiActivityEnable(int kind) {
    is_recording |= kind == KERNEL;
    return 0;
}

int cuptiActivityDisable(int kind) {
    is_recording &= kind != KERNEL;
    return 0;
}

/* They arrive in any order. */
int cuptiActivityFlushAll(void) {
    int64_t *buffer = NULL;
    size_t size = 0, most = 0, used = 0;
    give(&buffer, &size, &most);
    while (record_count)
        memcpy(buffer + RECORD_WORDS * used++, records[--record_count], sizeof *records);
    take(NULL, 0, buffer, size, used * sizeof *records);
    return 0;
}

int cuptiActivityGetNextRecord(char *buffer, size_t used, char **record) {
    *record = *record ? *record + sizeof *records : buffer;
    return *record >= buffer + used;
}

// clang-format off
IDLE_CALL(cuptiEnableCallback) IDLE_CALL(cuptiGetResultString)
    // clang-format on
