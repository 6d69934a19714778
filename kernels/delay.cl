/* Keeps a queue of NVIDIA's OpenCL busy while the host queues work behind it. Behind a user event,
 * that driver would submit each command only once the event is over, 13 us apart. */
__kernel void delay(long nanoseconds) {
    long start, now;
    asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(start));
    do
        asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(now));
    while (now - start < nanoseconds);
}
