// A launcher for the example's wrapper that misuses streams as STREAM_FAULT says.
#include <cstdlib>
#include <cstring>

#define launch_sum launch_soundly
#include "sum.cu"
#undef launch_sum

extern "C" cudaError_t launch_sum(const float *values, size_t count, void *scratch, float *total,
                                  cudaStream_t given) {
    const char *fault = getenv("STREAM_FAULT");
    static cudaStream_t own;
    static cudaEvent_t event;
    if (!own) {
        cudaStreamCreateWithFlags(&own, cudaStreamNonBlocking);
        cudaEventCreate(&event);
    }
    bool joins = strcmp(fault, "joins") == 0;
    if (joins) {
        cudaEventRecord(event, given);
        cudaStreamWaitEvent(own, event);
    }
    cudaError_t error = launch_soundly(values, count, scratch, total,
                                       strcmp(fault, "default") == 0 ? nullptr : own);
    if (joins) {
        cudaEventRecord(event, own);
        cudaStreamWaitEvent(given, event);
    }
    return strcmp(fault, "waits") == 0 ? cudaStreamSynchronize(own) : error;
}
