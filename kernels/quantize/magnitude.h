/* Magnitudes as integers. The bits of floats without a sign are in the order of their values. */
#ifndef QUANTIZE_MAGNITUDE_H
#define QUANTIZE_MAGNITUDE_H

#include "quantize/layout.h"

#define LARGEST_FLOAT f32_from_bits(0x7f7fffffU)
#define INFINITE_FLOAT f32_from_bits(0x7f800000U)

FUNCTION u32 magnitude_bits(float x) {
    return f32_bits(x) & 0x7fffffffU;
}

FUNCTION float next_above(float magnitude) {
    return f32_from_bits(f32_bits(magnitude) + 1);
}

FUNCTION float rounded_down(double magnitude) {
    float nearest = (float)magnitude;
    return f32_from_bits(f32_bits(nearest) - ((double)nearest > magnitude));
}

/* Orders values by magnitude, and puts +x after -x. */
FUNCTION u32 extreme_key(float x) {
    return f32_bits(x) << 1 | (~f32_bits(x) >> 31);
}

FUNCTION void set_range(GLOBAL survey *found, float threshold) {
    found->threshold = threshold > 0 ? threshold : 1e-16F;
    found->peak = f32_from_bits(found->extreme >> 1);
}

#endif
