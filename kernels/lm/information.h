/* A factor's information matrix W, and its root U with U'U = W. Both are upper triangles by rows.
 */
#ifndef LM_INFORMATION_H
#define LM_INFORMATION_H

#include "portable.h"

FUNCTION int lm_upper_at(int side, int row, int column) {
    return row * side - row * (row + 1) / 2 + column;
}

/* Cholesky's method. False unless W is positive semi-definite: a pivot that is zero but for
 * rounding must have a row that is too. */
FUNCTION bool lm_information_root(const double *information, int side, double *root) {
    const double rounding = 0x1p-48;
    bool is_semidefinite = true;
    for (int i = 0; i < side; i++) {
        double *row = root + lm_upper_at(side, i, 0),
               diagonal = information[lm_upper_at(side, i, i)];
        for (int j = i; j < side; j++) {
            row[j] = information[lm_upper_at(side, i, j)];
            for (int k = 0; k < i; k++)
                row[j] -= root[lm_upper_at(side, k, i)] * root[lm_upper_at(side, k, j)];
        }
        double inverse = row[i] > rounding * diagonal ? 1 / sqrt(row[i]) : 0;
        for (int j = i; j < side; j++) {
            double scale = sqrt(diagonal) * sqrt(information[lm_upper_at(side, j, j)]);
            is_semidefinite &= inverse != 0 || fabs(row[j]) <= 4 * rounding * scale;
            row[j] *= inverse;
        }
    }
    return is_semidefinite;
}

#endif
