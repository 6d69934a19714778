/* The numbers on a pose graph's line, as a pose and its information. */
#include <math.h>
#include <stdio.h>

#include "algorithms/lm/poses.h"
#include "algorithms/lm/read.h"
#include "lm/information.h"

enum { LONGEST_TRIANGLE = LM_MOST_RESIDUALS * (LM_MOST_RESIDUALS + 1) / 2 };

static int triangle_of(int side) {
    return side * (side + 1) / 2;
}

/* Printing can leave a singular W slightly indefinite. This adds the least to its diagonal that
 * mends it, up to the error of four significant digits or six decimals. */
static bool mend_information(double *information, int side) {
    double mended[LONGEST_TRIANGLE], root[LONGEST_TRIANGLE], reach[LM_MOST_RESIDUALS] = {0};
    for (int i = 0; i < side; i++)
        for (int j = i; j < side; j++)
            if (information[lm_upper_at(side, i, j)] != 0)
                reach[i] = reach[j] = 0x1p-9;
    memcpy(mended, information, triangle_of(side) * sizeof *mended);
    for (int exponent = -40; exponent <= -10; exponent++) {
        for (int i = 0; i < side; i++) {
            int at = lm_upper_at(side, i, i);
            mended[at] = information[at] + ldexp(information[at] + reach[i], exponent);
        }
        if (lm_information_root(mended, side, root)) {
            memcpy(information, mended, triangle_of(side) * sizeof *mended);
            return true;
        }
    }
    return false;
}

static gb_status read_information(lm_reader *reader, const lm_tag *tag, const char *what,
                                  double *information) {
    lm_words *words = &reader->words;
    int side = tag->weighed;
    bool is_permuted = tag->is_toro && tag->problem == LM_SE2;
    double given[LONGEST_TRIANGLE] = {0}, root[LONGEST_TRIANGLE];
    if (tag->is_toro && !is_permuted && !lm_line_has_word(words))
        for (int i = 0; i < side; i++)
            given[lm_upper_at(side, i, i)] = 1;
    else if (lm_next_reals(words, what, triangle_of(side), given))
        return gb_failure();
    if (is_permuted)
        memcpy(given, (double[]){given[0], given[1], given[4], given[2], given[5], given[3]},
               6 * sizeof *given);
    if (!lm_line_has_word(words) && !lm_information_root(given, side, root)) {
        if (!mend_information(given, side))
            return lm_fail_at(
                words, 0, "the information matrix is not positive semi-definite; it is read as %s",
                is_permuted ? "TORO's xx xy yy tt xt yt" : "its upper triangle, row by row");
        reader->mended++;
    }
    /* TORO weighs angles, which are twice a quaternion's vector part while they are small. */
    int residuals = tag->problem == LM_SE2 ? 3 : 6, turning = tag->is_toro ? 3 : residuals;
    for (int i = 0; i < side; i++)
        for (int j = i; j < side; j++)
            information[lm_upper_at(residuals, i, j)] =
                ldexp(given[lm_upper_at(side, i, j)], (i >= turning) + (j >= turning));
    return GB_OK;
}

gb_status lm_read_values(lm_reader *reader, const lm_tag *tag, double *values) {
    lm_words *words = &reader->words;
    if (tag != reader->worded_tag && tag->weighed)
        snprintf(reader->what, sizeof reader->what, "an edge's %d values and %d of information",
                 tag->values, triangle_of(tag->weighed));
    else if (tag != reader->worded_tag)
        snprintf(reader->what, sizeof reader->what, "a %s's %d values",
                 tag->is_of_landmark ? "landmark" : "pose", tag->values);
    reader->worded_tag = tag;
    if (tag->weighed ? lm_next_reals(words, reader->what, tag->values, values)
                     : lm_read_state(reader, reader->what, tag->values, values))
        return gb_failure();
    if (tag->problem == LM_SE3 && tag->is_toro)
        lm_pose_of_angles(values);
    if (tag->problem == LM_SE3 && !lm_normalize_pose(values))
        return lm_fail_at(words, 0, "the quaternion's length is nowhere near 1");
    if (tag->weighed &&
        read_information(reader, tag, reader->what, values + (tag->problem == LM_SE2 ? 3 : 7)))
        return gb_failure();
    if (lm_line_has_word(words))
        return lm_fail_at(words, 0, "the line has more than %s", reader->what);
    return GB_OK;
}
