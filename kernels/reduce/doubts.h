/* A GPU's slow path: the sums whose estimates leave the rounding in doubt are settled in wide sums,
 * for which the parts that dropped something are read again.
 *
 * A band's last group would take long over that alone, and a second launch would slow down every
 * small sum. So a group that dropped something stays as a helper until the last has its verdict.
 * No API promises that groups run at the same time, so it stays only if all have started, and not
 * for long. Helpers claim their work, and the last group does whatever none of them does. */
#ifndef REDUCE_DOUBTS_H
#define REDUCE_DOUBTS_H

#include "reduce/output.h"
#include "reduce/seat.h"

typedef struct {
    int count, inexact; /* of the slots */
    int helps, is_awaited, first_part, rounds;
    u64 helpers; /* what that counter held */
    u8 in_slot[SLOTS];
} doubts;

/* A barrier must follow. */
FUNCTION void clear_doubts(LOCAL doubts *noted) {
    if (ITEM == 0)
        noted->count = noted->inexact = noted->helps = noted->is_awaited = 0;
}

FUNCTION void note_doubt(LOCAL doubts *noted, int slot, bool is_doubted) {
    if (ERROR_FREE)
        noted->in_slot[slot] = is_doubted;
    if (is_doubted)
        local_add_i32(&noted->count, 1);
}

#if ERROR_FREE

enum { ENOUGH_HELPERS = 128, PATIENCE = 4096 /* looks, a millisecond or two */ };

/* HELPERS counts them in its lower half, and then gets the verdict. */
#define SURE ((u64)1 << 32)
#define IN_DOUBT ((u64)1 << 33)

FUNCTION void note_estimate(LOCAL doubts *noted, estimate e) {
    if (!is_exact(e))
        local_add_i32(&noted->inexact, 1);
}

FUNCTION void offer_help(const seat *me, LOCAL doubts *noted) {
    if (!noted->inexact)
        return;
    u64 started = peek_word(me->mail + STARTED), helpers = peek_word(me->mail + HELPERS);
    noted->helps = (int)started == me->parts && helpers < ENOUGH_HELPERS;
    if (noted->helps)
        global_add_i64(me->mail + HELPERS, (u64)1);
}

FUNCTION void add_part(wide *value, const job *j, const seat *me, int part, int slot) {
    if (HAS_PARTS) {
        estimate posted = peek_estimate(letter_at(me, part, slot));
        if (is_exact(posted)) {
            UNROLL
            for (int i = 0; i < TERMS; i++)
                if (MEMBER == 0)
                    wide_add(value, posted.kept.terms[i], 1);
            return;
        }
    }
    region mine = region_of_sum(j, tile_of_part(j, me, part), sum_in(me, slot));
    mine.row += BY_ROWS ? 0 : ITEM_DOWN;
    mine.col += BY_COLUMNS ? 0 : ITEM_ACROSS;
    wide_add_region(value, j, mine, DOWN, ACROSS);
}

FUNCTION void settle_parts(const job *j, const seat *me, int first, int end,
                           LOCAL const doubts *noted, LOCAL i64 *cells) {
    ROLLED
    for (int s = 0; s < ITEM_SUMS; s++) {
        bool is_wanted = !IS_IDLE && noted->in_slot[slot_of(s)], leads = is_wanted && MEMBER == 0;
        wide value;
        wide_clear(&value);
        ROLLED
        for (int part = first; part < (is_wanted ? end : 0); part++)
            add_part(&value, j, me, part, slot_of(s));
        ROLLED
        for (int limb = 0; limb < LIMBS; limb++) {
            cells[ITEM] = value.limbs[limb];
            BARRIER();
            i64 of_team = 0;
            _Pragma("unroll 4") for (int member = 0; member < (leads ? TEAM : 0); member++)
                of_team += cells[ITEM + member * (BY_ROWS ? DOWN : 1)];
            value.limbs[limb] = of_team;
            BARRIER();
        }
        if (leads)
            put_wide(j, sum_in(me, slot_of(s)), &value);
    }
}

/* These three are for one item. The last group gives the verdict, and becomes a helper itself. The
 * others wait for it, or give up. */
FUNCTION u64 learn_verdict(const seat *me, bool is_last, LOCAL const doubts *noted) {
    u64 helpers = 0, verdict = (noted->count ? IN_DOUBT : SURE) + !noted->helps;
    if (noted->count)
        DEVICE_FENCE();
    if (is_last)
        helpers = global_add_i64(me->mail + HELPERS, verdict) + verdict;
    for (int look = 0; look < PATIENCE && helpers < SURE; look++)
        helpers = peek_word(me->mail + HELPERS);
    if (helpers & IN_DOUBT)
        DEVICE_FENCE();
    return helpers;
}

FUNCTION int claim_parts(const seat *me, int share) {
    return (int)least(global_add_i64(me->mail + CLAIMED, (u64)share), me->parts);
}

/* Returns whether it is this group's turn to round, as the last to leave a band in doubt. */
FUNCTION bool leave_band(const seat *me, u64 helpers) {
    if (helpers & IN_DOUBT)
        DEVICE_FENCE();
    helpers = global_add_i64(me->mail + HELPERS, ~(u64)0) - 1;
    if (helpers == IN_DOUBT)
        DEVICE_FENCE();
    if (helpers == SURE || helpers == IN_DOUBT) {
        post_word(me->mail + HELPERS, 0);
        post_word(me->mail + CLAIMED, 0);
    }
    return helpers == IN_DOUBT;
}

FUNCTION bool was_doubted(const seat *me, int slot) {
    return peek_word(letter_at(me, me->parts, slot));
}

FUNCTION void help_band(const job *j, const seat *me, bool is_last, LOCAL doubts *noted,
                        LOCAL i64 *cells) {
    EACH_SLOT(slot) {
        if (noted->count)
            post_word(letter_at(me, me->parts, slot), noted->in_slot[slot]);
    }
    GLOBAL_BARRIER();
    if (ITEM == 0)
        noted->helpers = learn_verdict(me, is_last, noted);
    GLOBAL_BARRIER();
    int share = noted->helpers & IN_DOUBT ? (me->parts - 1) / (int)(u32)noted->helpers + 1 : 0;
    EACH_SLOT(slot) {
        noted->in_slot[slot] = share && was_doubted(me, slot);
    }
    for (;;) {
        if (ITEM == 0)
            noted->first_part = share ? claim_parts(me, share) : me->parts;
        GLOBAL_BARRIER();
        int first = noted->first_part;
        if (first == me->parts)
            break;
        settle_parts(j, me, first, (int)least((i64)first + share, me->parts), noted, cells);
    }
    if (ITEM == 0)
        noted->rounds = leave_band(me, noted->helpers);
    GLOBAL_BARRIER();
    EACH_SLOT(slot) {
        if (noted->rounds && was_doubted(me, slot))
            round_shared_sum(j->limbs, j->sums, j->shared_sums, sum_in(me, slot));
    }
    BARRIER(); /* PoCL would otherwise send every item down the first one's branch */
}

/* Inlined, it would push the fast path's values out of CUDA's registers. NVIDIA's OpenCL would keep
 * its arguments in memory all along if it were not. */
#ifdef __CUDACC__
#define SLOW_PATH RARE_FUNCTION
#else
#define SLOW_PATH FUNCTION
#endif

SLOW_PATH void settle_band(job j, seat me, bool is_last, LOCAL doubts *noted, LOCAL i64 *cells) {
    if (HAS_PARTS)
        help_band(&j, &me, is_last, noted, cells);
    else
        settle_parts(&j, &me, 0, 1, noted, cells);
}

/* Every group ends here, after a barrier. A band's last has noted each slot. */
FUNCTION void resolve_doubts(job j, seat me, bool is_last, LOCAL doubts *noted, LOCAL i64 *cells) {
    if (noted->count || (HAS_PARTS && (noted->helps || noted->is_awaited)))
        settle_band(j, me, is_last, noted, cells);
}

#else

#define note_estimate(noted, e) ((void)0)
#define offer_help(me, noted) ((void)0)
#define resolve_doubts(j, me, is_last, noted, cells) ((void)0)

#endif

/* No access passes this addition, in either direction. */
FUNCTION u64 add_in_order(GLOBAL u64 *counter, u64 amount) {
    u64 before;
#if CAPABILITY >= 70
    asm volatile("atom.acq_rel.gpu.global.add.u64 %0, [%1], %2;"
                 : "=l"(before)
                 : "l"(counter), "l"(amount)
                 : "memory");
#else
    DEVICE_FENCE();
    before = global_add_i64(counter, amount);
    DEVICE_FENCE();
#endif
    return before;
}

/* For one item, between barriers. Returns whether its group is the band's last, which can then
 * peek at all that the others posted. ARRIVED counts the helpers too, in its upper half. */
FUNCTION bool arrive(const seat *me, LOCAL doubts *noted) {
    offer_help(me, noted);
    u64 arrived = add_in_order(me->mail + ARRIVED, 1 + ((u64)noted->helps << 32));
    if ((int)arrived != me->parts - 1)
        return false;
    noted->is_awaited = arrived >> 32 != 0;
    post_word(me->mail + STARTED, 0);
    post_word(me->mail + ARRIVED, 0);
    return true;
}

#endif
