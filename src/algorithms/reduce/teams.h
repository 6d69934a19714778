#ifndef REDUCE_TEAMS_H
#define REDUCE_TEAMS_H

#include "algorithms/reduce/tiles.h"

/* Lays the GPU's groups on the shape's block. */
void reduce_choose_teams(const gb_setup *setup, const reduce_task *task, reduce_shape *shape);

#endif
