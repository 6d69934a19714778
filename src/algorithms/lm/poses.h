/* Rigid motions on the host, as states of LM_SE2 or LM_SE3. A result may replace an argument. */
#ifndef LM_POSES_H
#define LM_POSES_H

#include "reference/lm.h"

void lm_identity_pose(lm_problem problem, double *pose);

/* a b, and a^-1 b */
void lm_compose(lm_problem problem, const double *a, const double *b, double *product);
void lm_motion_between(lm_problem problem, const double *a, const double *b, double *motion);

/* From a translation with roll, pitch and yaw, in place. */
void lm_pose_of_angles(double *pose);

/* Gives a pose in space a quaternion of length 1. False if it has no length to speak of. */
bool lm_normalize_pose(double *pose);

/* Sets a pose graph's states along a spanning tree of each part, from its first row at the origin.
 * The tree prefers edges between neighbouring rows, which are odometry where ids follow the path.
 */
void lm_place_along_tree(const gb_case *problem);

#endif
