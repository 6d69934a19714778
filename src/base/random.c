#include <gpubench/random.h>

#include <Random123/philox.h>

#include <gpubench/elementary.h>

gb_random_words gb_random(gb_draw draw) {
    philox4x32_ctr_t counter = {
        {(uint32_t)draw.index, (uint32_t)(draw.index >> 32), draw.part, draw.stream}};
    philox4x32_key_t key = {{(uint32_t)draw.seed, (uint32_t)(draw.seed >> 32)}};
    philox4x32_ctr_t words = philox4x32(counter, key);
    return (gb_random_words){(uint64_t)words.v[1] << 32 | words.v[0],
                             (uint64_t)words.v[3] << 32 | words.v[2]};
}

static double to_unit(uint64_t word) {
    return (double)(int64_t)(word >> 11) * 0x1p-53;
}

double gb_uniform(gb_draw draw) {
    return to_unit(gb_random(draw).first);
}

uint64_t gb_uniform_below(gb_draw draw, uint64_t bound) {
    return (uint64_t)((unsigned __int128)gb_random(draw).first * bound >> 64);
}

/* Marsaglia's polar method. A rejected attempt moves on in the stream's high bits. */
void gb_normal_pair(gb_draw draw, double pair[2]) {
    for (;; draw.stream += 1U << 16) {
        gb_random_words words = gb_random(draw);
        double x = 2 * to_unit(words.first) - 1, y = 2 * to_unit(words.second) - 1;
        double square = x * x + y * y;
        if (square > 0 && square < 1) {
            double scale = sqrt(-2 * gb_log(square) / square);
            pair[0] = x * scale;
            pair[1] = y * scale;
            return;
        }
    }
}
