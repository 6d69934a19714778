#include <gpubench/random.h>

#include <stdbool.h>
#include <string.h>

#include <Random123/philox.h>

#include <gpubench/elementary.h>

#ifdef __x86_64__
#define VECTORISED __attribute__((target_clones("avx512f", "avx2", "default")))
#else
#define VECTORISED
#endif

static inline gb_random_words words_of(gb_draw draw) {
    philox4x32_ctr_t counter = {
        {(uint32_t)draw.index, (uint32_t)(draw.index >> 32), draw.part, draw.stream}};
    philox4x32_key_t key = {{(uint32_t)draw.seed, (uint32_t)(draw.seed >> 32)}};
    philox4x32_ctr_t words = philox4x32(counter, key);
    return (gb_random_words){(uint64_t)words.v[1] << 32 | words.v[0],
                             (uint64_t)words.v[3] << 32 | words.v[2]};
}

gb_random_words gb_random(gb_draw draw) {
    return words_of(draw);
}

/* In two parts, since few processors can convert vectors of 64-bit integers. */
static inline double to_unit(uint64_t word) {
    return (int32_t)(word >> 33) * 0x1p-31 + (int32_t)(word >> 11 & 0x3fffff) * 0x1p-53;
}

double gb_uniform(gb_draw draw) {
    return to_unit(gb_random(draw).first);
}

uint64_t gb_uniform_below(gb_draw draw, uint64_t bound) {
    return (uint64_t)((unsigned __int128)gb_random(draw).first * bound >> 64);
}

/* ---- Marsaglia's polar method. A rejected attempt moves on in the stream's high bits. ---- */

enum { NEXT_ATTEMPT = 1 << 16, BATCH = 256 };

typedef struct {
    double x, y;
} point;

static inline point point_of(gb_draw draw) {
    gb_random_words words = words_of(draw);
    return (point){2 * to_unit(words.first) - 1, 2 * to_unit(words.second) - 1};
}

static inline bool is_in_disc(point at) {
    double square = at.x * at.x + at.y * at.y;
    return (square > 0) & (square < 1);
}

/* The square is a normal number, so its bits say what frexp would. */
static inline void stretch(double pair[2]) {
    double square = pair[0] * pair[0] + pair[1] * pair[1], fraction = 0;
    uint64_t bits = 0;
    memcpy(&bits, &square, sizeof bits);
    int exponent = (int)(bits >> 52) - 1022;
    bits = (bits & 0xfffffffffffff) | (uint64_t)1022 << 52;
    memcpy(&fraction, &bits, sizeof bits);
    double scale = sqrt(-2 * gb_log_of_parts(fraction, exponent) / square);
    pair[0] *= scale;
    pair[1] *= scale;
}

void gb_normal_pair(gb_draw draw, double pair[2]) {
    point at;
    while (!is_in_disc(at = point_of(draw)))
        draw.stream += NEXT_ATTEMPT;
    pair[0] = at.x;
    pair[1] = at.y;
    stretch(pair);
}

typedef struct {
    int count;
    uint64_t indices[BATCH];
    uint32_t parts[BATCH], places[BATCH];
} batch;

/* Each round keeps the draws that were rejected, for the next. */
VECTORISED static void draw_batch(uint64_t seed, uint32_t stream, batch *open, double *pairs) {
    int count = open->count;
    for (int left = count; left; stream += NEXT_ATTEMPT) {
        point points[BATCH];
        for (int i = 0; i < left; i++)
            points[i] = point_of((gb_draw){seed, open->indices[i], open->parts[i], stream});
        int tried = left;
        left = 0;
        for (int i = 0; i < tried; i++) {
            memcpy(pairs + 2 * (size_t)open->places[i], &points[i], sizeof *points);
            open->indices[left] = open->indices[i];
            open->parts[left] = open->parts[i];
            open->places[left] = open->places[i];
            left += !is_in_disc(points[i]);
        }
    }
    for (int64_t i = 0; i < count; i++)
        stretch(pairs + 2 * i);
}

void gb_normal_pairs(gb_draw first, int64_t indices, int64_t parts, double *pairs) {
    batch open;
    for (int64_t index = 0, part = 0; index < indices && parts > 0;) {
        for (open.count = 0; open.count < BATCH && index < indices; open.count++) {
            open.indices[open.count] = first.index + index;
            open.parts[open.count] = first.part + (uint32_t)part;
            open.places[open.count] = open.count;
            if (++part >= parts)
                part = 0, index++;
        }
        draw_batch(first.seed, first.stream, &open, pairs);
        pairs += 2 * (size_t)open.count;
    }
}
