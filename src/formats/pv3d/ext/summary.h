/* What all rows add up to: the profile, `usage`, `ordinals`, `overview` and the quantiles.
 * Each worker keeps its own. Everything is a sum or a maximum, so they merge in any order. */
#ifndef RKS_FORMATS_PV3D_EXT_SUMMARY_H
#define RKS_FORMATS_PV3D_EXT_SUMMARY_H

#include "formats/pv3d/ext/cells.h"
#include "formats/pv3d/ext/plan.h"
#include "formats/pv3d/ext/sink.h"

enum { RKS_EXT_OVERVIEW_BITS = 11, RKS_EXT_OVERVIEW_CELLS = (1 << RKS_EXT_OVERVIEW_BITS) + 1 };

/* A cell of the overview. Spans that cover it whole are counted where they begin and end. */
typedef struct rks_ext_tally {
    uint64_t ticks;
    uint64_t more_spans;
} rks_ext_tally;

static inline void rks_ext_note_overview(rks_ext_tally *plane, uint64_t begin, uint64_t end,
                                         unsigned shift)
{
    uint64_t first = begin >> shift;
    uint64_t last = end >> shift;
    if (first == last) {
        plane[first].ticks += end - begin;
        return;
    }
    plane[first].ticks -= begin - (first << shift);
    plane[first].more_spans++;
    plane[last].ticks += end - (last << shift);
    plane[last].more_spans--;
}

/* The least is kept as the maximum of complements. */
typedef struct rks_ext_range {
    uint64_t inverse_least;
    uint64_t most;
} rks_ext_range;

static inline void rks_ext_widen(rks_ext_range *range, uint64_t value)
{
    if (__builtin_expect(~value > range->inverse_least, 0)) range->inverse_least = ~value;
    if (__builtin_expect(value > range->most, 0)) range->most = value;
}

typedef struct rks_ext_use {
    uint64_t calls;
    uint64_t exclusive;
} rks_ext_use;

typedef struct rks_ext_lengths {
    uint64_t count;
    uint64_t inclusive; /* without calls inside a call of the same region */
} rks_ext_lengths;

typedef struct rks_ext_ordinal {
    uint64_t rows;
    uint64_t enter; /* each shifted right by `sum_shift` */
    uint64_t leave;
    uint64_t gap;
} rks_ext_ordinal;

enum { RKS_EXT_ENTER, RKS_EXT_LEAVE, RKS_EXT_DURATION, RKS_EXT_GAP, RKS_EXT_MEASURES };

/* How often a counter's reading differed from its row's reading before. */
typedef struct rks_ext_changes {
    uint64_t rises;
    uint64_t falls;
} rks_ext_changes;

typedef struct rks_ext_drawn {
    uint64_t ticket;
    uint64_t length;
    uint64_t slot;
} rks_ext_drawn;

/* A slot is a region. The one after the last stands for no call in `uses`, and for the gaps between
 * MPI calls in the lengths. */
typedef struct rks_ext_summary {
    size_t slots;
    uint32_t period_slices;
    size_t periods;
    /* The ordinals of all MPI calls come first, then those of the waits alone. */
    size_t ordinal_count;
    size_t iteration_count;
    unsigned sum_shift;
    unsigned overview_shift;

    uint64_t *sums;
    size_t sum_count;
    rks_ext_use *uses;        /* per period and slot */
    rks_ext_lengths *lengths; /* per slot */
    rks_ext_ordinal *ordinals;
    rks_ext_tally *overview; /* per plane */
    rks_ext_changes *counter_changes;
    uint64_t *guessed_ends; /* one value */

    uint64_t *maxima;
    size_t maximum_count;
    rks_ext_range *use_rows;
    rks_ext_range *length_ranges;
    rks_ext_range *ordinal_ranges; /* per ordinal and measure */
    rks_ext_range *counter_rows;

    uint8_t *rarity; /* per slot: one length in 2^rarity is drawn for the quantiles */
    RKS_ARRAY(rks_ext_drawn) drawn;
    bool failed;
} rks_ext_summary;

/* About how much memory one takes. */
uint64_t rks_ext_summary_size(const rks_ext_plan *plan);
/* Release it also after a failure. */
rks_status rks_ext_summary_open(rks_ext_summary *summary, const rks_ext_plan *plan, rks_error *err);
void rks_ext_summary_release(rks_ext_summary *summary);

void rks_ext_summary_draw(rks_ext_summary *summary, rks_ext_drawn drawn);

/* `serial` tells this length from all others of the slot, in the same way in every run. */
static inline void rks_ext_note_length(rks_ext_summary *summary, size_t slot, uint64_t length,
                                       uint64_t serial)
{
    summary->lengths[slot].count++;
    rks_ext_widen(&summary->length_ranges[slot], length);
    uint64_t ticket = rks_scramble(serial);
    if (ticket <= UINT64_MAX >> summary->rarity[slot])
        rks_ext_summary_draw(summary, (rks_ext_drawn){ticket, length, slot});
}

static inline void rks_ext_note_ordinal(rks_ext_summary *summary, uint64_t ordinal, uint64_t gap,
                                        uint64_t enter, uint64_t leave)
{

    rks_ext_ordinal *sums = &summary->ordinals[ordinal];
    sums->rows++;
    sums->enter += enter >> summary->sum_shift;
    sums->leave += leave >> summary->sum_shift;
    sums->gap += gap >> summary->sum_shift;
    rks_ext_range *ranges = &summary->ordinal_ranges[ordinal * RKS_EXT_MEASURES];
    rks_ext_widen(&ranges[RKS_EXT_ENTER], enter);
    rks_ext_widen(&ranges[RKS_EXT_LEAVE], leave);
    rks_ext_widen(&ranges[RKS_EXT_DURATION], leave - enter);
    rks_ext_widen(&ranges[RKS_EXT_GAP], gap);
}

/* If `into` is still {0}, it takes the place of `from`. */
void rks_ext_summary_merge(rks_ext_summary *into, rks_ext_summary *from);
/* Merges over the team. Only process 0 has the quantiles afterwards. */
rks_status rks_ext_summary_settle(rks_ext_summary *summary, rks_context *ctx, rks_error *err);

/* These are for a settled summary. */
void rks_ext_summary_quantiles(const rks_ext_summary *summary, size_t slot,
                               uint64_t quantiles[RKS_EXT_QUANTILES]);
rks_ext_use rks_ext_summary_total(const rks_ext_summary *summary, size_t slot);
rks_status rks_ext_write_summary(const rks_ext_plan *plan, rks_ext_summary *summary,
                                 rks_ext_sink *sink, rks_error *err);

#endif
