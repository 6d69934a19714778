/* A future NVML, without its deprecated calls. It has the GPUs b and a, in that order, and on the
 * second the MIG instance c. A handle points to its clock. */
#include "fakes/fake.h"

enum { NOT_SUPPORTED = 3, NOT_FOUND = 6 };

static const char *const names[] = {"GPU-b", "GPU-a", "MIG-c"};
static unsigned clocks[] = {1200, 1100, 0};

int nvmlDeviceGetHandleByUUID(const char *uuid, unsigned **device) {
    for (int i = 0; i < 3; i++) {
        *device = &clocks[i];
        if (strncmp(uuid, names[i], strlen(names[i])) == 0)
            return 0;
    }
    return NOT_FOUND;
}

int nvmlDeviceGetDeviceHandleFromMigDeviceHandle(const unsigned *instance, unsigned **device) {
    *device = &clocks[1];
    return instance == &clocks[2] ? 0 : NOT_SUPPORTED;
}

int nvmlDeviceGetClockInfo(const unsigned *device, int which, unsigned *mhz) {
    *mhz = *device;
    return *device && which == 1 ? 0 : NOT_SUPPORTED;
}

/* The first GPU is idle, which is no throttling, and the second is at its power cap. */
int nvmlDeviceGetCurrentClocksEventReasons(const unsigned *device, unsigned long long *reasons) {
    *reasons = device == clocks ? 0x1 : 0x4;
    return 0;
}

int nvmlDeviceGetMemoryInfo(const unsigned *device, unsigned long long bytes[3]) {
    (void)device;
    bytes[1] = (unsigned long long)fake_number("FAKE_FREE_MIB", 1024) << 20;
    return 0;
}

IDLE_CALL(nvmlInit_v2)
IDLE_CALL(nvmlSystemGetDriverVersion)
IDLE_CALL(nvmlDeviceGetTemperature)
