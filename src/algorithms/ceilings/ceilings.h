/* The ceilings: how fast a device can read, copy, transfer, multiply and launch. */
#ifndef CEILINGS_CEILINGS_H
#define CEILINGS_CEILINGS_H

#include "reference/ceilings.h"

extern const gb_algorithm ceilings_algorithm;
extern const gb_variant ceilings_variants[];

typedef enum {
    CEILINGS_READ,
    CEILINGS_COPY,
    CEILINGS_UPLOAD,
    CEILINGS_DOWNLOAD,
    CEILINGS_FMA32,
    CEILINGS_FMA64,
    CEILINGS_LAUNCH,
} ceilings_probe;

ceilings_probe ceilings_probe_of(const gb_values *values);

#endif
