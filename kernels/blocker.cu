/* Keeps a stream busy while the host queues work behind it. It gives up by itself, since a
 * profiler that runs launches one at a time would otherwise wait for ever. */
static __device__ unsigned long long nanoseconds() {
    unsigned long long now;
    asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(now));
    return now;
}

extern "C" __global__ void spin_while_held(const volatile int *is_held) {
    const unsigned long long patience = 100000000;
    unsigned long long start = nanoseconds();
    while (*is_held && nanoseconds() - start < patience) {
    }
}

/* Its record marks a moment in a stream. */
extern "C" __global__ void mark() {
}
