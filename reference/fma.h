/* Marks a function whose fma calls should be instructions where the processor has them. Otherwise
 * each is a library call that takes thirty times as long. */
#ifndef REFERENCE_FMA_H
#define REFERENCE_FMA_H

#ifdef __x86_64__
#define WITH_HARDWARE_FMA __attribute__((target_clones("fma", "default")))
#else
#define WITH_HARDWARE_FMA
#endif

#endif
