/* The residuals and the update rules, written once in dual numbers. No derivative is worked out by
 * hand, and every rotation goes through quaternions, unlike in the kernels. */
#include <string.h>

#include "reference/lm_dual.h"
#include "reference/lm_parts.h"

static dual sum_of_squares(const dual *x, int count) {
    dual sum = times(x[0], x[0]);
    for (int i = 1; i < count; i++)
        sum = plus(sum, times(x[i], x[i]));
    return sum;
}

static void cross(const dual *a, const dual *b, dual *product) {
    for (int i = 0; i < 3; i++) {
        int j = (i + 1) % 3, k = (i + 2) % 3;
        product[i] = minus(times(a[j], b[k]), times(a[k], b[j]));
    }
}

static void rotate(const dual *quaternion, const dual *x, dual *rotated) {
    dual once[3], twice[3];
    cross(quaternion, x, once);
    cross(quaternion, once, twice);
    for (int i = 0; i < 3; i++)
        rotated[i] = plus(x[i], scaled(plus(times(quaternion[3], once[i]), twice[i]), 2));
}

/* The product comes out with length 1. */
static void multiply_quaternions(const dual *a, const dual *b, dual *product) {
    dual raw[4];
    cross(a, b, raw);
    raw[3] = times(a[3], b[3]);
    for (int i = 0; i < 3; i++) {
        raw[i] = plus(raw[i], plus(times(a[3], b[i]), times(b[3], a[i])));
        raw[3] = minus(raw[3], times(a[i], b[i]));
    }
    dual length = square_root(sum_of_squares(raw, 4));
    for (int i = 0; i < 4; i++)
        product[i] = over(raw[i], length);
}

static dual wrapped(dual angle) {
    return minus(angle, constant(2 * GB_PI * floor(angle.value / (2 * GB_PI) + 0.5)));
}

/* a^-1 b, for poses. */
static void between(lm_problem problem, const dual *a, const dual *b, dual *motion) {
    dual apart[3] = {minus(b[0], a[0]), minus(b[1], a[1]), minus(b[2], a[2])};
    if (problem == LM_SE2) {
        dual along = cosine(a[2]), across = sine(a[2]);
        motion[0] = plus(times(along, apart[0]), times(across, apart[1]));
        motion[1] = minus(times(along, apart[1]), times(across, apart[0]));
        motion[2] = apart[2];
        return;
    }
    dual inverse[4] = {scaled(a[3], -1), scaled(a[4], -1), scaled(a[5], -1), a[6]};
    rotate(inverse, apart, motion);
    multiply_quaternions(inverse, b + 3, motion + 3);
}

static void pose_residual(lm_problem problem, const dual *a, const dual *b, const dual *measured,
                          dual *residual) {
    dual motion[7], error[7];
    between(problem, a, b, motion);
    between(problem, measured, motion, error);
    memcpy(residual, error, 3 * sizeof *error);
    if (problem == LM_SE2)
        residual[2] = wrapped(error[2]);
    for (int i = 3; problem == LM_SE3 && i < 6; i++)
        residual[i] = scaled(error[i], error[6].value < 0 ? -1 : 1);
}

static void quaternion_of(const dual *rotation_vector, dual *quaternion) {
    dual square = sum_of_squares(rotation_vector, 3), share;
    double s = square.value;
    if (s < 1e-6) {
        share = function_of(square, 0.5 - s / 48 + s * s / 3840, s / 1920 - 1.0 / 48);
        quaternion[3] = function_of(square, 1 - s / 8 + s * s / 384, s / 192 - 1.0 / 8);
    } else {
        dual angle = square_root(square);
        share = over(sine(scaled(angle, 0.5)), angle);
        quaternion[3] = cosine(scaled(angle, 0.5));
    }
    for (int i = 0; i < 3; i++)
        quaternion[i] = times(share, rotation_vector[i]);
}

static void reprojection(const dual *camera, const dual *point, const dual *measured,
                         dual *residual) {
    dual quaternion[4], seen[3], image[2];
    quaternion_of(camera, quaternion);
    rotate(quaternion, point, seen);
    for (int i = 0; i < 2; i++)
        image[i] = scaled(over(plus(seen[i], camera[3 + i]), plus(seen[2], camera[5])), -1);
    dual square = sum_of_squares(image, 2);
    dual radial = plus(times(camera[7], square), times(camera[8], times(square, square)));
    dual zoom = times(camera[6], plus(constant(1), radial));
    for (int i = 0; i < 2; i++)
        residual[i] = minus(times(zoom, image[i]), measured[i]);
}

static void moved(const lm_layout *layout, int set, const double *state, const dual *step,
                  dual *result) {
    for (int i = 0; i < (layout->problem == LM_SE3 ? 3 : layout->size[set]); i++)
        result[i] = plus(constant(state[i]), step[i]);
    if (layout->problem != LM_SE3)
        return;
    dual old[4] = {constant(state[3]), constant(state[4]), constant(state[5]), constant(state[6])};
    dual turn[4] = {step[3], step[4], step[5], constant(1)};
    multiply_quaternions(old, turn, result + 3);
}

static void constants(const double *values, int count, dual *result) {
    for (int i = 0; i < count; i++)
        result[i] = constant(values[i]);
}

static const dual still[LM_LONGEST_STATE], origin[7] = {[6] = {.value = 1}};

static void store_residual(const lm_layout *layout, const dual *result, double *residual,
                           double jacobian[][LM_MOST_COLUMNS]) {
    for (int i = 0; i < layout->residuals; i++) {
        residual[i] = result[i].value;
        memcpy(jacobian[i], result[i].slope, sizeof result[i].slope);
    }
}

void lm_differentiate(const lm_layout *layout, const double *a, const double *b,
                      const double *measured, double *residual,
                      double jacobian[][LM_MOST_COLUMNS]) {
    dual steps[SLOPES] = {0}, first[LM_LONGEST_STATE], second[LM_LONGEST_STATE];
    dual target[LM_LONGEST_STATE], result[LM_MOST_RESIDUALS];
    for (int i = 0; i < SLOPES; i++)
        steps[i].slope[i] = 1;
    if (a)
        moved(layout, 0, a, steps, first);
    else
        memcpy(first, origin, sizeof origin);
    moved(layout, 1, b, steps + layout->dimension[0], second);
    constants(measured, layout->measured, target);
    if (layout->problem == LM_BAL)
        reprojection(first, second, target, result);
    else if (layout->problem == LM_CIRCLE)
        result[0] = minus(sum_of_squares(first, 2), target[0]);
    else
        pose_residual(layout->problem, first, second, target, result);
    store_residual(layout, result, residual, jacobian);
}

/* A row times a pose's rotation matrix; in the plane, a complex number times its rotation. */
static void turn_row(lm_problem problem, const dual *row, const dual *pose, dual *turned) {
    if (problem == LM_SE3) {
        rotate((dual[]){scaled(pose[3], -1), scaled(pose[4], -1), scaled(pose[5], -1), pose[6]},
               row, turned);
        return;
    }
    turned[0] = minus(times(row[0], cosine(pose[2])), times(row[1], sine(pose[2])));
    turned[1] = plus(times(row[0], sine(pose[2])), times(row[1], cosine(pose[2])));
    turned[2] = constant(0);
}

void lm_relax(const lm_layout *layout, const double *a, const double *b, const bool is_free[2],
              const double *measured, double *residual, double jacobian[][LM_MOST_COLUMNS]) {
    dual poses[2][LM_LONGEST_STATE], target[LM_LONGEST_STATE], result[LM_MOST_RESIDUALS];
    memcpy(poses[0], origin, sizeof origin);
    if (a)
        moved(layout, 0, a, still, poses[0]);
    moved(layout, 0, b, still, poses[1]);
    constants(measured, layout->measured, target);
    for (int first = 0; first < layout->residuals; first += 3) {
        dual rows[2][3], turned[3];
        for (int end = 0; end < 2; end++) {
            dual axis[3] = {0};
            axis[first / 3].value = !is_free[end];
            turn_row(layout->problem, axis, poses[end], rows[end]);
            for (int j = 0; (a || end) && j < (layout->problem == LM_SE2 ? 2 : 3); j++)
                rows[end][j].slope[end * layout->dimension[0] + first + j] = 1;
        }
        turn_row(layout->problem, rows[0], target, turned);
        for (int j = 0; j < 3; j++)
            result[first + j] = minus(turned[j], rows[1][j]);
    }
    store_residual(layout, result, residual, jacobian);
}

/* False if it was shorter than this. */
static bool normalize(dual *x, int count, double shortest) {
    dual length = square_root(sum_of_squares(x, count));
    for (int i = 0; i < count; i++)
        x[i] = over(x[i], length);
    return length.value > shortest;
}

/* The two rows are opened or closed to a right angle about their bisector. */
static void turn_in_space(const double *unknowns, double *quaternion) {
    dual given[2][3], sum[3], difference[3], rows[3][3];
    constants(unknowns, 3, given[0]);
    constants(unknowns + 3, 3, given[1]);
    if (!normalize(given[0], 3, 1e-100) || !normalize(given[1], 3, 1e-100))
        return;
    for (int j = 0; j < 3; j++) {
        sum[j] = plus(given[0][j], given[1][j]);
        difference[j] = minus(given[0][j], given[1][j]);
    }
    if (!normalize(sum, 3, 1e-2) || !normalize(difference, 3, 1e-2))
        return;
    for (int j = 0; j < 3; j++) {
        rows[0][j] = scaled(plus(sum[j], difference[j]), sqrt(0.5));
        rows[1][j] = scaled(minus(sum[j], difference[j]), sqrt(0.5));
    }
    cross(rows[0], rows[1], rows[2]);
    /* For any p, p - sum (row_i, 0) p (axis_i, 0) is the inverse rotation times 4 q'p. */
    dual best[4] = {0};
    for (int guess = 0; guess < 4; guess++) {
        dual p[4] = {0}, total[4] = {0};
        p[guess].value = total[guess].value = 1;
        for (int i = 0; i < 3; i++) {
            dual axis[4] = {0}, left[4], term[4];
            axis[i].value = 1;
            multiply_quaternions((dual[]){rows[i][0], rows[i][1], rows[i][2], constant(0)}, p,
                                 left);
            multiply_quaternions(left, axis, term);
            for (int j = 0; j < 4; j++)
                total[j] = minus(total[j], term[j]);
        }
        if (sum_of_squares(total, 4).value > sum_of_squares(best, 4).value)
            memcpy(best, total, sizeof best);
    }
    normalize(best, 4, 0);
    for (int j = 0; j < 4; j++)
        quaternion[j] = j < 3 ? -best[j].value : best[j].value;
}

void lm_turn(const lm_layout *layout, const double *unknowns, double *pose) {
    if (layout->problem == LM_SE3)
        turn_in_space(unknowns, pose + 3);
    else if (hypot(unknowns[0], unknowns[1]) > 1e-100)
        pose[2] = atan2(unknowns[1], unknowns[0]);
}

void lm_residual(const lm_layout *layout, const double *a, const double *b, const double *measured,
                 double *residual) {
    double jacobian[LM_MOST_RESIDUALS][LM_MOST_COLUMNS];
    lm_differentiate(layout, a, b, measured, residual, jacobian);
}

static void store_values(const lm_layout *layout, int set, dual *from, double *state) {
    if (layout->problem == LM_SE2)
        from[2] = wrapped(from[2]);
    for (int i = 0; i < layout->size[set]; i++)
        state[i] = from[i].value;
}

void lm_update(const lm_layout *layout, int set, const double *step, double *state) {
    dual steps[LM_LONGEST_STATE], result[LM_LONGEST_STATE];
    constants(step, layout->dimension[set], steps);
    moved(layout, set, state, steps, result);
    store_values(layout, set, result, state);
}

/* to from^-1 pose = (to^-1)^-1 (from^-1 pose) */
void lm_carry(const lm_layout *layout, const double *from, const double *to, double *pose) {
    dual old[LM_LONGEST_STATE], new[LM_LONGEST_STATE], carried[LM_LONGEST_STATE];
    dual offset[7], inverse[7];
    moved(layout, 0, from, still, old);
    moved(layout, 0, to, still, new);
    moved(layout, 0, pose, still, carried);
    between(layout->problem, old, carried, offset);
    between(layout->problem, new, origin, inverse);
    between(layout->problem, inverse, offset, carried);
    store_values(layout, 0, carried, pose);
}
