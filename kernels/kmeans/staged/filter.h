/* Labels each point by its best score, and lists it as doubtful unless the runner-up lies beyond
 * the margin.
 *
 * Ranking must cost less than the products. An item's scores form a grid of bands by four columns,
 * and it keeps each column's least and the two least of the bands' leasts. The runner-up is outside
 * the winner's band or outside its column, so it is among these, for three operations a score. */
#ifndef KMEANS_STAGED_FILTER_H
#define KMEANS_STAGED_FILTER_H

#include "kmeans/staged/margin.h"
#include "kmeans/staged/scores.h"

FUNCTION void rank(finding *so_far, float score, int cluster) {
    so_far->cluster = score < so_far->best ? cluster : so_far->cluster;
    so_far->second = fmin(so_far->second, fmax(so_far->best, score));
    so_far->best = fmin(so_far->best, score);
}

FUNCTION void rank_band(finding *bands, float *columns, const float *scores, int band) {
    UNROLL
    for (int c = 0; c < 4; c++)
        columns[c] = fmin(columns[c], scores[c]);
    rank(bands, fmin(fmin(scores[0], scores[1]), fmin(scores[2], scores[3])), band);
}

FUNCTION finding no_finding(void) {
    finding none = {SCORE_INFINITY, SCORE_INFINITY, 0, 0, 0};
    return none;
}

/* Equal scores may name a wrong cluster, but they leave the point doubtful. */
FUNCTION finding cross(finding bands, const float *columns) {
    finding across = no_finding();
    UNROLL
    for (int c = 0; c < 4; c++)
        rank(&across, columns[c], c);
    bands.cluster = bands.cluster * BAND_CLUSTERS + 4 * MEMBER + across.cluster;
    bands.second = fmin(bands.second, across.second);
    return bands;
}

FUNCTION finding team_finding(LOCAL const finding *members) {
    finding all = members[0];
    UNROLL
    for (int i = 1; i < TEAM; i++) {
        rank(&all, members[i].best, members[i].cluster);
        all.second = fmin(all.second, members[i].second);
        all.norm += members[i].norm;
        all.residual += members[i].residual;
    }
    return all;
}

KERNEL(GROUP_SIZE) filter(STAGE_ARGUMENTS) {
    LOCAL_ARRAY finding findings[GROUP_POINTS * TEAM];
    selection chosen = select_points(pruning_state, count);
    i64 first = GROUP_INDEX * GROUP_POINTS;
    if (first >= chosen.count)
        return;
    int size = (int)min(chosen.count - first, (i64)GROUP_POINTS);
    scorer s = {{0}, frame, packed, half_norms};
    finding found[ITEM_POINTS];
    float columns[ITEM_POINTS][4];
    UNROLL
    for (int p = 0; p < ITEM_POINTS; p++) {
        s.points[p] = points + chosen_row(chosen, first + min(point_place(p), size - 1)) * FEATURES;
        found[p] = no_finding();
        columns[p][0] = columns[p][1] = columns[p][2] = columns[p][3] = SCORE_INFINITY;
    }
    open_scorer(&s, found);
    /* These wait in local memory, as the loop needs every register. */
    UNROLL
    for (int p = 0; p < ITEM_POINTS; p++) {
        findings[place(p)].norm = found[p].norm;
        findings[place(p)].residual = found[p].residual;
    }

#pragma unroll 2
    for (int band = 0; band < BANDS; band += BLOCK_BANDS) {
        band_scores scores[BLOCK_BANDS];
        score_block(&s, band, scores);
        UNROLL
        for (int b = 0; b < BLOCK_BANDS; b++) {
            UNROLL
            for (int p = 0; p < ITEM_POINTS; p++)
                rank_band(&found[p], columns[p], scores[b][p], band + b);
        }
    }
    UNROLL
    for (int p = 0; p < ITEM_POINTS; p++) {
        finding own = cross(found[p], columns[p]);
        findings[place(p)].best = own.best;
        findings[place(p)].second = own.second;
        findings[place(p)].cluster = own.cluster;
    }

    BARRIER();
    for (int at = ITEM; at < size; at += GROUP_SIZE) {
        finding point = team_finding(findings + at * TEAM);
        float threshold = threshold_of(point, f32_from_bits(book->roughness), frame);
        if (point.second > threshold) {
            labels[chosen_row(chosen, first + at)] = (stored_label)point.cluster;
        } else {
            entry doubt = {(u32)chosen_row(chosen, first + at), f32_bits(threshold)};
            list[global_add_i64(&book->doubtful, (i64)1)] = doubt;
        }
    }
}

#endif
