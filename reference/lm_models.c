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

void lm_differentiate(const lm_layout *layout, const double *a, const double *b,
                      const double *measured, double *residual,
                      double jacobian[][LM_MOST_COLUMNS]) {
    dual steps[SLOPES] = {0}, first[LM_LONGEST_STATE], second[LM_LONGEST_STATE];
    dual target[LM_LONGEST_STATE], result[LM_MOST_RESIDUALS];
    for (int i = 0; i < SLOPES; i++)
        steps[i].slope[i] = 1;
    moved(layout, 0, a, steps, first);
    moved(layout, 1, b, steps + layout->dimension[0], second);
    constants(measured, layout->measured, target);
    if (layout->problem == LM_BAL)
        reprojection(first, second, target, result);
    else if (layout->problem == LM_CIRCLE)
        result[0] = minus(sum_of_squares(first, 2), target[0]);
    else
        pose_residual(layout->problem, first, second, target, result);
    for (int i = 0; i < layout->residuals; i++) {
        residual[i] = result[i].value;
        memcpy(jacobian[i], result[i].slope, sizeof result[i].slope);
    }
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
    const dual still[LM_LONGEST_STATE] = {0}, origin[7] = {[6] = {.value = 1}};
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
