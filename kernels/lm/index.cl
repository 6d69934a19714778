/* The set-up: a stable radix sort of the incidences by vertex, which turns every later sum into a
 * gather in a fixed order. A teller counts and then moves one stretch of them, so nothing is
 * atomic. It is the same for every factor type. */
#include "lm/share.h"
#if GROUP_SIZE > 1
#include "scan.h"
#endif

#define INDEX_ARGUMENTS                                                                            \
    GLOBAL const lm_control *RESTRICT control, GLOBAL const int *RESTRICT ends, GLOBAL int *index, \
        GLOBAL int *RESTRICT table, i64 span, i64 count

FUNCTION lm_task task_of(GLOBAL const lm_control *control, i64 of_pairs) {
    lm_task task = control->header.task;
    return of_pairs ? lm_pair_task(&task) : task;
}

/* The passes alternate between the two arrays by position, and end in the first. */
FUNCTION i64 sorted_at(const lm_task *task, i64 passes_left) {
    return passes_left % 2 ? lm_opposites_at(task) : 0;
}

FUNCTION share stretch_of(const lm_task *task, int teller, i64 tellers) {
    i64 length = task->incidences / tellers + 1;
    share stretch = {least(teller * length, task->incidences),
                     least((teller + 1) * length, task->incidences)};
    return stretch;
}

FUNCTION int digit_of(int vertex, i64 pass) {
    return (vertex >> (pass * LM_DIGIT_BITS)) % LM_DIGITS;
}

KERNEL(GROUP_SIZE) count_digits(INDEX_ARGUMENTS, i64 pass, i64 passes, i64 of_pairs) {
    lm_task task = task_of(control, of_pairs);
    GLOBAL const int *from = index + sorted_at(&task, passes - pass);
    share mine = share_of((int)count, span);
    for (int teller = mine.first; teller < mine.end; teller += GROUP_SIZE) {
        int tallies[LM_DIGITS] = {0};
        share stretch = stretch_of(&task, teller, count);
        for (int i = stretch.first; i < stretch.end; i++)
            tallies[digit_of(ends[pass ? from[i] : i], pass)]++;
        for (int digit = 0; digit < LM_DIGITS; digit++)
            table[digit * count + teller] = tallies[digit];
    }
}

FUNCTION int scan_stretch(GLOBAL int *entries, share stretch, int sum) {
    LOADS_IN_FLIGHT(8)
    for (int i = stretch.first; i < stretch.end; i++) {
        int entry = entries[i];
        entries[i] = sum;
        sum += entry;
    }
    return sum;
}

/* The table has LM_DIGITS rows of count entries. Each becomes its prefix sums, and the rows' totals
 * follow the table: readers add those up themselves, which is cheaper than another launch. */
KERNEL(GROUP_SIZE) scan_rows(INDEX_ARGUMENTS, i64 has_group_per_row, i64 passes, i64 of_pairs) {
    (void)control, (void)ends, (void)index, (void)passes, (void)of_pairs;
    GLOBAL int *totals = table + LM_DIGITS * count;
    share rows = share_of(has_group_per_row ? 0 : LM_DIGITS, span), whole = {0, (int)count};
    for (int row = rows.first; row < rows.end; row += GROUP_SIZE)
        totals[row] = scan_stretch(table + row * count, whole, 0);
#if GROUP_SIZE > 1
    LOCAL_ARRAY i64 cells[SCAN_CELLS];
    if (!has_group_per_row)
        return;
    GLOBAL int *entries = table + GROUP_INDEX * count;
    i64 length = (count + GROUP_SIZE - 1) / GROUP_SIZE;
    share mine = {least(ITEM * length, count), least((ITEM + 1) * length, count)};
    int sum = 0;
    LOADS_IN_FLIGHT(8)
    for (int i = mine.first; i < mine.end; i++)
        sum += entries[i];
    sum = scan_stretch(entries, mine, (int)scan_group(cells, sum).before);
    if (ITEM == GROUP_SIZE - 1)
        totals[GROUP_INDEX] = sum;
#endif
}

KERNEL(GROUP_SIZE) move_incidences(INDEX_ARGUMENTS, i64 pass, i64 passes, i64 of_pairs) {
    lm_task task = task_of(control, of_pairs);
    GLOBAL const int *RESTRICT from = index + sorted_at(&task, passes - pass);
    GLOBAL int *RESTRICT to = index + sorted_at(&task, passes - pass - 1);
    share mine = share_of((int)count, span);
    for (int teller = mine.first; teller < mine.end; teller += GROUP_SIZE) {
        int next[LM_DIGITS];
        for (int digit = 0, before = 0; digit < LM_DIGITS; digit++) {
            next[digit] = before + table[digit * count + teller];
            before += table[LM_DIGITS * count + digit];
        }
        share stretch = stretch_of(&task, teller, count);
        for (int i = stretch.first; i < stretch.end; i++) {
            int incidence = pass ? from[i] : i;
            to[next[digit_of(ends[incidence], pass)]++] = incidence;
        }
    }
}

FUNCTION int first_position_of(const lm_task *task, GLOBAL const int *ends,
                               GLOBAL const int *incidences, int vertex) {
    int low = 0, high = task->incidences;
    while (low < high) {
        int middle = low + (high - low) / 2;
        if (ends[incidences[middle]] < vertex)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

FUNCTION int owner_of(const lm_task *task, GLOBAL const int *starts, int run) {
    int low = 0, high = task->first_vertices - 1;
    while (low < high) {
        int middle = high - (high - low) / 2;
        if (lm_first_run(task, middle, starts[middle]) <= run)
            low = middle;
        else
            high = middle - 1;
    }
    return low;
}

/* Round 0 finds where each vertex starts, and each incidence's position. Round 1 finds each run's
 * vertex, and each position's opposite: that of the factor's other end. */
KERNEL(GROUP_SIZE) link_index(INDEX_ARGUMENTS, i64 round, i64 is_high_degree, i64 of_pairs) {
    lm_task task = task_of(control, of_pairs);
    GLOBAL int *starts = index + lm_starts_at(&task);
    share mine = share_of((int)count, span);
    for (int i = mine.first; i < mine.end; i += GROUP_SIZE) {
        if (round == 0 && i <= task.vertices)
            starts[i] = first_position_of(&task, ends, index, i);
        if (round == 0 && i < task.incidences)
            table[index[i]] = i;
        if (round == 1 && is_high_degree && i < task.runs)
            index[lm_owners_at(&task) + i] = owner_of(&task, starts, i);
        if (round == 1 && task.incidences > task.factors && i < task.incidences)
            index[lm_opposites_at(&task) + i] = table[index[i] ^ 1];
    }
}

/* Pairs are sorted like the incidences of a graph whose vertices are the matrix's blocks. Round 0
 * counts each eliminated vertex's pairs, into whole rows of the table. After a scan, round 1 lists
 * their blocks and then their positions in the first set. After the sort, round 2 puts those
 * positions in order. */
KERNEL(GROUP_SIZE)
list_pairs(INDEX_ARGUMENTS, i64 round, GLOBAL int *listed, GLOBAL int *pair_index) {
    lm_task task = control->header.task, by_block = lm_pair_task(&task);
    GLOBAL const int *starts = index + lm_starts_at(&task) + task.first_vertices;
    GLOBAL const int *opposites = index + lm_opposites_at(&task);
    GLOBAL int *positions = listed + task.pairs;
    share mine = share_of((int)count, span);
    for (i64 i = mine.first; i < mine.end; i += GROUP_SIZE) {
        bool is_vertex = i < task.vertices - task.first_vertices;
        if (round == 0)
            table[i] = is_vertex ? lm_triangle(starts[i + 1] - starts[i] - 1) : 0;
        for (int end = 0; round == 2 && i < task.pairs && end < 2; end++)
            pair_index[lm_sorted_pairs_at(&by_block) + 2 * i + end] =
                positions[2 * (i64)pair_index[i] + end];
        if (round != 1 || !is_vertex)
            continue;
        i64 pair = table[i];
        for (i64 row = 0, rows_before = i / (count / LM_DIGITS); row < rows_before; row++)
            pair += table[count + row];
        for (int p = starts[i]; p < starts[i + 1]; p++) {
            for (int q = starts[i]; q < p; q++, pair++) {
                int a = ends[index[p] ^ 1], b = ends[index[q] ^ 1];
                listed[pair] = a > b ? lm_triangle(a) + b : lm_triangle(b) + a;
                positions[2 * pair] = opposites[a > b ? p : q];
                positions[2 * pair + 1] = opposites[a > b ? q : p];
            }
        }
    }
}
