/* A multifrontal Cholesky solver for a sparse matrix of SIDE x SIDE blocks, in f64.
 *
 * An entry of a front is its block of the matrix, plus its children's updates in their order. Then
 * one fma takes each pivot from it, in their order. Substitution takes rows from the last. So the
 * bits depend on the fronts alone, and not on how they are cut into parts and launches.
 *
 * On a GPU a small problem is bound by the height of its tree, and a large one by products. */
#if GROUP_SIZE == 1
#include "cholesky/serial.h"
#else
#include "cholesky/group.h"
#endif

#define CHOLESKY_ARGUMENTS                                                                         \
    GLOBAL const cholesky_plan *RESTRICT plan, GLOBAL double *system, GLOBAL double *panels,       \
        GLOBAL double *updates, i64 launch, i64 groups

FUNCTION front front_of(GLOBAL const cholesky_plan *plan, int number, GLOBAL double *system,
                        GLOBAL double *panels, GLOBAL double *updates) {
    front f;
    f.shape = PLAN_ARRAY(cholesky_front, fronts)[number];
    f.panel = panels + f.shape.panel;
    f.updates = updates;
    f.system = system;
    f.vertices = PLAN_ARRAY(int, rows) + f.shape.rows;
    return f;
}

FUNCTION double coupling_of(GLOBAL const cholesky_plan *plan, const front *f, int row_end, int i,
                            int j) {
    return f->system[cholesky_factor_at(SIDE, plan->vertices, row_end / 2) +
                     (row_end % 2 ? j * SIDE + i : i * SIDE + j)];
}

/* An item takes one column of a block. */
FUNCTION void copy_matrix(GLOBAL const cholesky_plan *plan, const front *f, int first, int end) {
    for (int column = first + ITEM; column < cholesky_least(end, f->shape.pivots);
         column += GROUP_SIZE) {
        int j = column % SIDE;
        GLOBAL const double *from =
            f->system + cholesky_diagonal_at(SIDE, f->vertices[column / SIDE]);
        double values[SIDE + 1];
        UNROLL
        for (int i = 0; i <= SIDE; i++)
            values[i] = from[i * SIDE + j];
        UNROLL
        for (int i = 0; i <= SIDE; i++)
            panel_column(f, column)[i < SIDE ? column - j + i : f->shape.side] = values[i];
    }
    GLOBAL const cholesky_entry *entries = PLAN_ARRAY(cholesky_entry, entries);
    /* From the last item, so that the two loops' loads overlap. */
    for (int n = GROUP_SIZE - 1 - ITEM; n < (f->shape.end_entry - f->shape.first_entry) * SIDE;
         n += GROUP_SIZE) {
        cholesky_entry entry = entries[f->shape.first_entry + n / SIDE];
        int j = n % SIDE, column = entry.column * SIDE + j;
        if (entry.row < 0 || column < first || column >= end)
            continue;
        double values[SIDE];
        UNROLL
        for (int i = 0; i < SIDE; i++)
            values[i] = coupling_of(plan, f, entry.row_end, i, j);
        for (int next = entry.next; next >= 0; next = entries[next].next) {
            UNROLL
            for (int i = 0; i < SIDE; i++)
                values[i] += coupling_of(plan, f, entries[next].row_end, i, j);
        }
        UNROLL
        for (int i = 0; i < SIDE; i++)
            panel_column(f, column)[entry.row * SIDE + i] = values[i];
    }
}

FUNCTION void assemble(GLOBAL const cholesky_plan *plan, const front *f, int first, int end) {
    clear_columns(f, first, end);
    FRONT_BARRIER();
    copy_matrix(plan, f, first, end);
    for (int n = f->shape.first_child; n < f->shape.end_child; n++) {
        cholesky_front child = PLAN_ARRAY(cholesky_front, children)[n];
        GLOBAL const int *places = PLAN_ARRAY(int, places) + child.rows;
        int from = child_column_from(child, places, first);
        int to = end == f->shape.side ? child.side : child_column_from(child, places, end);
        FRONT_BARRIER();
        add_child(f, child, places, from, to);
    }
    FRONT_BARRIER();
}

typedef struct {
    int first, end;
} range;

/* A solver is recorded for the most launches that any of its plans has. */
FUNCTION range jobs_of(GLOBAL const cholesky_plan *plan, bool substitutes, i64 launch) {
    GLOBAL const int *starts = PLAN_ARRAY(int, launches) + substitutes * plan->launch_counts[0];
    range jobs = {0, 0};
    if (launch < plan->launch_counts[substitutes]) {
        jobs.first = starts[launch] + (int)GROUP_INDEX;
        jobs.end = starts[launch + 1];
    }
    return jobs;
}

FUNCTION range parts_in_job(cholesky_job job, const front *f, int operation) {
    range parts = {job.part, job.part + (operation == job.operation)};
    if (job.operation == CHOLESKY_ALL) {
        parts.first = 0;
        parts.end = operation ? cholesky_parts(f->shape, operation, IS_SERIAL) : 1;
    }
    return parts;
}

KERNEL(GROUP_SIZE) factor_fronts(CHOLESKY_ARGUMENTS) {
    SHARED_ARRAY double shared[SHARED_DOUBLES];
    for (range jobs = jobs_of(plan, false, launch); jobs.first < jobs.end;
         jobs.first += (int)groups) {
        cholesky_job job = PLAN_ARRAY(cholesky_job, jobs)[jobs.first];
        bool is_whole = job.operation == CHOLESKY_ALL;
        for (int number = job.first_front; number < job.end_front; number++) {
            front f = front_of(plan, number, system, panels, updates);
            int width = is_whole ? f.shape.side : CHOLESKY_ASSEMBLED_COLUMNS;
            for (range parts = parts_in_job(job, &f, 0); parts.first < parts.end; parts.first++)
                assemble(plan, &f, parts.first * width,
                         cholesky_least((parts.first + 1) * width, f.shape.side));
            int end = is_whole ? cholesky_operations(f.shape, IS_SERIAL) : job.operation + 1;
            for (int operation = job.operation < 1 ? 1 : (job.operation - 1) | 1; operation < end;
                 operation += 2) {
                cholesky_tile all = cholesky_updated(f.shape, operation + 1, IS_SERIAL);
                range parts = parts_in_job(job, &f, operation);
                for (; parts.first < parts.end; parts.first++)
                    factor_pivots(&f, operation / 2 * cholesky_step(IS_SERIAL), all.end_pivot,
                                  parts.first, shared);
                FRONT_BARRIER();
                for (parts = parts_in_job(job, &f, operation + 1); parts.first < parts.end;
                     parts.first++)
                    subtract_tile(&f, cholesky_part(all, parts.first, IS_SERIAL));
                FRONT_BARRIER();
            }
        }
    }
}

KERNEL(GROUP_SIZE) substitute_fronts(CHOLESKY_ARGUMENTS) {
    SHARED_ARRAY double shared[SHARED_DOUBLES];
    for (range jobs = jobs_of(plan, true, launch); jobs.first < jobs.end;
         jobs.first += (int)groups) {
        cholesky_job job = PLAN_ARRAY(cholesky_job, jobs)[jobs.first];
        for (int number = job.end_front - 1; number >= job.first_front; number--) {
            front f = front_of(plan, number, system, panels, updates);
            substitute_front(&f, shared);
        }
    }
}
