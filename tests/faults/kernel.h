/* The faulty plug-in's kernel, as C for the cpu and as text for CUDA and OpenCL. */
#ifndef FAULTS_KERNEL_H
#define FAULTS_KERNEL_H

#include "portable.h"

#define AS_CODE_AND_TEXT(...)                                                                      \
    __VA_ARGS__                                                                                    \
    __attribute__((unused)) static const char kernel_text[] =                                      \
        "#include \"portable.h\"\n" #__VA_ARGS__ "\n"                                              \
        "KERNEL(64) work(i64 mode, i64 n, GLOBAL float *in, GLOBAL float *out,\n"                  \
        "                GLOBAL float *spare) {\n"                                                 \
        "    work_on(GROUP_INDEX * 64 + ITEM, (int)mode, n, in, out, spare);\n"                    \
        "}\n";

// clang-format off
AS_CODE_AND_TEXT(
enum {
    SAXPY, IDLE, COPY, NEGATE, IN_PLACE, CLAMP, DECAY, ARENA, PAIRS, HEAD, TAIL, ROUNDS, ONE_TOO_MANY,
    WRITES_BEFORE, ADDS_PAST, READS_PAST, READS_BEFORE, ADDS_SPARE, SPOILS_INPUT, ZEROS,
    LACKS_TILE, SLIPS, TRIPLE, ADD_SPARE, FLUSHES
};

FUNCTION void work_on(i64 i, int mode, i64 n, GLOBAL float *in, GLOBAL float *out,
                      GLOBAL float *spare) {
    int is_last = i == n - 1, is_tail = i >= n - 16;
    if (i >= n + (mode == ONE_TOO_MANY) || mode == IDLE || mode == (is_tail ? HEAD : TAIL))
        return;
    float z = mode == COPY       ? in[i]
              : mode == NEGATE   ? -in[i]
              : mode == TRIPLE   ? 3.0F * in[n + i]
              : mode == ADD_SPARE ? in[i] + spare[i]
              : mode == CLAMP    ? fmin(out[i], 0.5F)
              : mode == DECAY    ? fma(out[i], 0.5F, in[i])
              : mode == ARENA    ? fma(3.0F, in[2 * n + i], in[n + i])
              : mode == IN_PLACE ? fma(3.0F, in[n + i], out[i])
              : mode == PAIRS    ? fma(3.0F, in[2 * i + 1], in[2 * i])
                                 : fma(3.0F, in[n + i], in[i]);
    if (mode == READS_PAST && is_last)
        z += in[2 * n];
    if (mode == READS_BEFORE && i == 0)
        z = in[-1] > z ? in[-1] : z;
    if (mode == ADDS_SPARE)
        z += spare[i];
    if (mode == ZEROS || (mode == LACKS_TILE && i / 256 == 1) || (mode == FLUSHES && z < 1.5F))
        z = 0;
    if (mode == SLIPS && is_last)
        z += 1;
    if (mode == ROUNDS)
        z *= 1 + 0x1p-22F;
    out[i] = z;
    if (mode == WRITES_BEFORE && i == 0)
        out[-1] = 0;
    if (mode == ADDS_PAST && is_last)
        out[n] += 1;
    if (mode == SPOILS_INPUT && i == 7)
        in[i] = 0;
}
)
// clang-format on

#endif
