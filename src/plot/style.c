#include "plot/style.h"

#include <stdlib.h>
#include <string.h>

enum { PLUS = 1, CROSS, SQUARE = 5, CIRCLE = 7, TRIANGLE = 9, NABLA = 11, DIAMOND = 13 };
enum { PENTAGON = 15, HOLLOW = -1, DASH_TYPES = 5 };

/* Okabe and Ito's colours, which colour-blind readers can tell apart, then some of Paul Tol's. */
gb_style gb_device_style(const char *device) {
    static const struct {
        const char *backend;
        gb_style styles[4];
    } backends[] = {
        {"reference", {{"#000000", SQUARE, 0}}},
        {"cpu", {{"#E69F00", DIAMOND, 0}}},
        {"opencl",
         {{"#CC79A7", NABLA, 0},
          {"#0072B2", TRIANGLE, 0},
          {"#56B4E9", NABLA + HOLLOW, 0},
          {"#332288", TRIANGLE + HOLLOW, 0}}},
        {"cuda",
         {{"#009E73", CIRCLE, 0},
          {"#D55E00", PENTAGON, 0},
          {"#999933", CIRCLE + HOLLOW, 0},
          {"#882255", PENTAGON + HOLLOW, 0}}},
    };
    size_t length = strcspn(device, ":");
    size_t index = device[length] ? strtoul(device + length + 1, NULL, 10) % 4 : 0;
    for (size_t i = 0; i < sizeof backends / sizeof *backends; i++)
        if (strlen(backends[i].backend) == length &&
            strncmp(device, backends[i].backend, length) == 0 && backends[i].styles[index].colour)
            return backends[i].styles[index];
    return (gb_style){"#777777", SQUARE + HOLLOW, 0};
}

gb_style gb_variant_style(int variant_index, const char *colour) {
    static const int points[] = {
        SQUARE, CIRCLE, TRIANGLE + HOLLOW, DIAMOND,  CROSS,           CIRCLE + HOLLOW,
        NABLA,  PLUS,   SQUARE + HOLLOW,   TRIANGLE, DIAMOND + HOLLOW};
    return (gb_style){colour, points[variant_index % (sizeof points / sizeof *points)],
                      (variant_index ? variant_index - 1 : 0) % DASH_TYPES + 1};
}

/* Mostly Paul Tol's light scheme. */
gb_style gb_stage_style(size_t index) {
    static const char *const colours[GB_STAGE_COLOURS] = {"#77AADD", "#EE8866", "#EEDD88",
                                                          "#99DDFF", "#FFAABB", "#44BB99",
                                                          "#BBCC33", "#9988BB", "#CCCCCC"};
    return (gb_style){.colour = colours[index < GB_STAGE_COLOURS ? index : GB_STAGE_COLOURS - 1]};
}
