/* Quantizers: the parts that make a case. engine.h has those that run one. */
#ifndef QUANTIZE_QUANTIZE_H
#define QUANTIZE_QUANTIZE_H

#include <gpubench/algorithm.h>

#include "reference/quantize.h"

extern const gb_algorithm quantize_algorithm;

gb_status quantize_generate(gb_case *problem, char note[GB_NOTE_SIZE]);

#endif
