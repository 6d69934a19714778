#include "device/sensors.h"

#include "device/libraries.h"

enum { CLOCK_SM = 1, CLOCK_MEMORY = 2, TEMPERATURE_GPU = 0 };

enum {
    POWER_CAP = 0x04,
    HARDWARE_SLOWDOWN = 0x08,
    SOFTWARE_THERMAL = 0x20,
    HARDWARE_THERMAL = 0x40,
    POWER_BRAKE = 0x80,
};

static struct {
    int (*init)(void);
    int (*driver_version)(char *version, unsigned size);
    int (*device_by_uuid)(const char *uuid, void **device);
    int (*parent)(void *instance, void **device);
    int (*clock)(void *device, int which, unsigned *mhz);
    int (*temperature)(void *device, int sensor, unsigned *celsius);
    int (*throttle_reasons)(void *device, unsigned long long *reasons);
    int (*memory)(void *device, unsigned long long total_free_used[3]);
} nvml;

static bool load(void) {
    static const char *const paths[] = {"libnvidia-ml.so.1", NULL};
    static const gb_symbol symbols[] = {
        {"nvmlInit_v2", &nvml.init},
        {"nvmlSystemGetDriverVersion", &nvml.driver_version},
        {"nvmlDeviceGetHandleByUUID", &nvml.device_by_uuid},
        {"nvmlDeviceGetClockInfo", &nvml.clock},
        {"nvmlDeviceGetTemperature", &nvml.temperature},
        {"nvmlDeviceGetDeviceHandleFromMigDeviceHandle", &nvml.parent},
        {"nvmlDeviceGetMemoryInfo", &nvml.memory},
        {0},
    };
    /* The first name came with driver 535, and the second is deprecated. */
    static const gb_symbol reasons[][2] = {
        {{"nvmlDeviceGetCurrentClocksEventReasons", &nvml.throttle_reasons}},
        {{"nvmlDeviceGetCurrentClocksThrottleReasons", &nvml.throttle_reasons}},
    };
    if (gb_library_load(paths, reasons[0]) && gb_library_load(paths, reasons[1]))
        return false;
    return gb_library_load(paths, symbols) == GB_OK && nvml.init() == 0;
}

static void *device_named(const char *prefix, const char *uuid) {
    void *device = NULL;
    return nvml.device_by_uuid(gb_intern("%s-%s", prefix, uuid), &device) ? NULL : device;
}

/* A MIG instance has a UUID of its own, and the clocks of its GPU. */
void *gb_sensors_open(const char *uuid) {
    if (!*uuid || !load())
        return NULL;
    void *device = device_named("GPU", uuid), *instance = device ? NULL : device_named("MIG", uuid);
    return instance && nvml.parent(instance, &device) ? NULL : device;
}

static int read_one(int (*query)(void *, int, unsigned *), void *device, int which) {
    unsigned value = 0;
    return device && query(device, which, &value) == 0 ? (int)value : -1;
}

gb_sensor_reading gb_sensors_read(void *sensors) {
    unsigned long long reasons = 0;
    if (sensors)
        nvml.throttle_reasons(sensors, &reasons);
    return (gb_sensor_reading){
        .clock_mhz = read_one(nvml.clock, sensors, CLOCK_SM),
        .memory_clock_mhz = read_one(nvml.clock, sensors, CLOCK_MEMORY),
        .celsius = read_one(nvml.temperature, sensors, TEMPERATURE_GPU),
        .throttled = reasons & (POWER_CAP | HARDWARE_SLOWDOWN | SOFTWARE_THERMAL |
                                HARDWARE_THERMAL | POWER_BRAKE),
    };
}

uint64_t gb_nvidia_free_memory(const char *uuid, uint64_t otherwise) {
    if (!*uuid || !load())
        return otherwise;
    void *device = device_named("GPU", uuid);
    device = device ? device : device_named("MIG", uuid);
    unsigned long long bytes[3] = {0};
    return device && nvml.memory(device, bytes) == 0 ? bytes[1] : otherwise;
}

gb_short_text gb_nvidia_driver(void) {
    gb_short_text version = {"unknown"};
    if (load())
        nvml.driver_version(version.text, sizeof version.text);
    return version;
}
