/* Two GPUs, A and B, whose UUIDs are all a or all b. FAKE_CUDA_VERSION and FAKE_CAPABILITY. */
#include "fakes/fake.h"

static const char *visible(void) {
    const char *list = getenv("CUDA_VISIBLE_DEVICES");
    return list ? list : "0,1";
}

int cuDeviceGetCount(int *count) {
    *count = (int)(strlen(visible()) + 1) / 2;
    return 0;
}

int cuInit(void) {
    return *visible() ? fake_outcome("cuInit") : 100;
}

int cuDeviceGet(int *device, int ordinal) {
    *device = visible()[2 * (size_t)ordinal] - '0';
    return 0;
}

int cuDeviceGetName(char *name, int size, int device) {
    snprintf(name, size, "Fake %c", 'A' + device);
    return 0;
}

int cuDeviceGetUuid_v2(unsigned char *uuid, int device) {
    memset(uuid, device ? 0xbb : 0xaa, 16);
    return 0;
}

int cuDeviceTotalMem_v2(size_t *bytes) {
    *bytes = 1 << 30;
    return 0;
}

int cuMemGetInfo_v2(size_t *left) {
    *left = (size_t)fake_number("FAKE_FREE_MIB", 1024) << 20;
    return 0;
}

int cuMemAlloc_v2(void **address, size_t bytes) {
    enum { OUT_OF_MEMORY = 2 };
    static size_t taken;
    size_t left = 0;
    (void)address;
    cuMemGetInfo_v2(&left);
    taken += bytes;
    return taken > left ? OUT_OF_MEMORY : fake_outcome("cuMemAlloc_v2");
}

int cuDeviceGetAttribute(int *value, int attribute, int device) {
    int capability = fake_number("FAKE_CAPABILITY", 90);
    const int values[] = {[1] = 1024,
                          [8] = 48 << 10,
                          [16] = 4,
                          [38] = (device + 1) << 20,
                          [75] = capability / 10,
                          [76] = capability % 10,
                          [97] = 99 << 10};
    *value = values[attribute];
    return 0;
}

int cuDevicePrimaryCtxRetain(void **context, int device) {
    *context = NULL;
    fake_note("open", device ? "B" : "A");
    return fake_outcome("cuDevicePrimaryCtxRetain");
}

int cuMemHostAlloc(void **host, size_t bytes) {
    *host = calloc(1, bytes);
    return 0;
}

int cuMemFreeHost(void *host) {
    free(host);
    return 0;
}

int cuModuleLoadData(void **module, const char *image) {
    *module = NULL;
    return strncmp(image, "sm_", 3) == 0 ? fake_outcome("cuModuleLoadData") : 200;
}

// clang-format off
IDLE_CALL(cuGetErrorName) IDLE_CALL(cuGetErrorString) IDLE_CALL(cuDevicePrimaryCtxRelease_v2)
IDLE_CALL(cuCtxSetCurrent) IDLE_CALL(cuMemFree_v2) IDLE_CALL(cuMemcpyHtoDAsync_v2)
IDLE_CALL(cuMemcpyDtoHAsync_v2) IDLE_CALL(cuMemsetD8Async) IDLE_CALL(cuModuleUnload)
IDLE_CALL(cuModuleGetFunction) IDLE_CALL(cuStreamCreate) IDLE_CALL(cuStreamDestroy_v2)
IDLE_CALL(cuStreamWaitEvent) IDLE_CALL(cuEventSynchronize) IDLE_CALL(cuEventQuery)
IDLE_CALL(cuStreamBeginCapture_v2) IDLE_CALL(cuStreamEndCapture)
IDLE_CALL(cuGraphInstantiateWithFlags) IDLE_CALL(cuGraphUpload) IDLE_CALL(cuGraphLaunch)
IDLE_CALL(cuGraphDestroy) IDLE_CALL(cuGraphExecDestroy) IDLE_CALL(cuCtxGetLimit)
IDLE_CALL(cuCtxResetPersistingL2Cache) IDLE_CALL(cuStreamGetAttribute) IDLE_CALL(cuFuncGetAttribute)
IDLE_CALL(cuFuncSetAttribute) IDLE_CALL(cuMemcpyAsync)
    // clang-format on
