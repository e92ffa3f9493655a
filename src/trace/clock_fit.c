/* The true difference of two clocks lies between the lower and the upper bounds, but seldom in the
 * middle. Suppose that A waits 80 ms for B in every barrier:
 *
 *     A  |---------------- barrier ----|     B leaves after A enters: true with 80 ms to spare
 *     B                           |----|     A leaves after B enters: true by a hair
 *
 * The middle would be 40 ms off. A call that was blocked ends soon after its cause, so its bound is
 * tight. Each pair of neighbouring bounds therefore gives one estimate, nearer to the bound whose
 * call waited longer. For a barrier that comes to saying that both leave it together.
 *
 * A line goes through the estimates, by medians so that a few wrong pairs do no harm. It is level
 * unless a slope is needed or fits far better, and it is moved within the bounds if they leave
 * room. Clocks change their pace, so the run is halved for as long as two lines do better than one.
 */
#include "trace/clock_fit.h"

#include <stdlib.h>
#include <string.h>

enum { LOWER, UPPER, LEAST_FOR_SLOPE = 4 };

/* Noise alone seldom makes a more flexible model fit this many times better. */
static const double FAR_BETTER = 3;
/* Quartz drifts by 1e-4 at worst. Far beyond that the events were paired wrongly; and where all
 * bounds are of one side, a queue of messages that grows looks the same as drift. */
static const double MOST_DRIFT = 1e-2, MOST_ONE_SIDED_DRIFT = 2e-4;
static const double USUAL_DRIFT = 1e-5;

/* Values are in ticks from `base`, and places are those of rks_clock_place(). */
typedef struct point {
    double place;
    double value;
    double doubt; /* of an estimate */
} point;

typedef struct points {
    point items[2 * RKS_CLOCK_BINS];
    size_t count;
} points;

typedef struct evidence {
    points bounds[2];
    points estimates;
    double most_slope;
    uint64_t waited;
} evidence;

typedef struct line {
    double at_zero;
    double slope;
    double error; /* the median distance of the estimates */
    bool is_within_bounds;
} line;

void rks_clock_tighten(rks_clock_bound *kept, const rks_clock_bound *other)
{
    bool is_tighter = other->limit != kept->limit ? (other->limit < kept->limit) == other->is_upper
                      : other->time != kept->time ? other->time < kept->time
                      : other->waited != kept->waited ? other->waited > kept->waited
                                                      : other->shortest > kept->shortest;
    if (!kept->is_set || is_tighter) *kept = *other;
}

static int ascending(const void *left, const void *right)
{
    double a = *(const double *)left, b = *(const double *)right;
    return (a > b) - (a < b);
}

static double median(double *values, size_t count)
{
    qsort(values, count, sizeof *values, ascending);
    return count ? (values[(count - 1) / 2] + values[count / 2]) / 2 : 0;
}

static const rks_clock_bound *nearest(const rks_clock_bound *side, int bin)
{
    for (int distance = 0; distance < RKS_CLOCK_BINS; distance++)
        for (int at = bin - distance; at <= bin + distance; at += RKS_MAX(2 * distance, 1))
            if (at >= 0 && at < RKS_CLOCK_BINS && side[at].is_set) return &side[at];
    return NULL;
}

static point point_of(const rks_clock *clock, const rks_clock_bound *bound)
{
    int64_t value = (int64_t)((uint64_t)bound->limit - (uint64_t)clock->offset);
    return (point){rks_clock_place(clock, bound->time), (double)value};
}

static point estimate_between(const rks_clock *clock, const rks_clock_bound *lower,
                              const rks_clock_bound *upper)
{
    point low = point_of(clock, lower), high = point_of(clock, upper);
    double margin = high.value - low.value;
    double waited = (double)lower->waited + (double)upper->waited;
    double unexplained = fmax(fabs(margin) - waited, 0);
    double share = waited > 0 && margin > 0
                       ? ((double)upper->waited + unexplained / 2) / (waited + unexplained)
                       : 0.5;
    double doubt = fabs(margin) * fmin(share, 1 - share);
    if (lower->shortest && upper->shortest)
        doubt = fmin(doubt, unexplained / 2 + (double)RKS_MAX(lower->shortest, upper->shortest));
    return (point){low.place + (high.place - low.place) * share, low.value + margin * share, doubt};
}

static void gather(const rks_clock_fit *fit, evidence *all)
{
    for (int bin = 0; bin < RKS_CLOCK_BINS; bin++) {
        for (int side = LOWER; side <= UPPER; side++) {
            const rks_clock_bound *own = &fit->bounds[side][bin];
            if (!own->is_set) continue;
            all->waited = RKS_MAX(all->waited, own->waited);
            point bound = point_of(&fit->clock, own);
            all->bounds[side].items[all->bounds[side].count++] = bound;
            if (side == UPPER && fit->bounds[LOWER][bin].is_set) continue;
            const rks_clock_bound *other = nearest(fit->bounds[!side], bin);
            all->estimates.items[all->estimates.count++] =
                !other          ? bound
                : side == LOWER ? estimate_between(&fit->clock, own, other)
                                : estimate_between(&fit->clock, other, own);
        }
    }
}

static points between(const points *all, int from, int to)
{
    points some = {.count = 0};
    for (const point *at = all->items; at < all->items + all->count; at++)
        if (at->place >= from && at->place <= to) some.items[some.count++] = *at;
    return some;
}

/* The range of values at place 0 that keeps a line of this slope within the bounds. */
static void find_room(const evidence *all, int from, int to, double slope, double room[2])
{
    for (int side = LOWER; side <= UPPER; side++) {
        points bounds = between(&all->bounds[side], from, to);
        room[side] = side == LOWER ? -INFINITY : INFINITY;
        for (const point *at = bounds.items; at < bounds.items + bounds.count; at++)
            room[side] = (side == LOWER ? fmax : fmin)(room[side], at->value - slope * at->place);
    }
}

static line line_with(const evidence *all, const points *estimates, int from, int to, double slope)
{
    double values[RKS_COUNT(estimates->items)];
    for (size_t i = 0; i < estimates->count; i++)
        values[i] = estimates->items[i].value - slope * estimates->items[i].place;
    double room[2];
    find_room(all, from, to, slope, room);
    line fitted = {median(values, estimates->count), slope, 0, room[LOWER] <= room[UPPER]};
    if (fitted.is_within_bounds)
        fitted.at_zero = fmin(fmax(fitted.at_zero, room[LOWER]), room[UPPER]);
    for (size_t i = 0; i < estimates->count; i++)
        values[i] = fabs(values[i] - fitted.at_zero);
    fitted.error = median(values, estimates->count);
    return fitted;
}

static bool is_better(const line *flexible, const line *simple)
{
    if (flexible->is_within_bounds != simple->is_within_bounds) return flexible->is_within_bounds;
    return flexible->error * (simple->is_within_bounds ? FAR_BETTER : 1) + 1 < simple->error;
}

static line fit_line(const evidence *all, const points *estimates, int from, int to)
{
    line level = line_with(all, estimates, from, to, 0);
    if (estimates->count < (level.is_within_bounds ? LEAST_FOR_SLOPE : 2)) return level;
    double slopes[RKS_COUNT(estimates->items)];
    size_t count = 0;
    for (size_t i = 0, later = (estimates->count + 1) / 2; later < estimates->count; i++, later++) {
        const point *a = &estimates->items[i], *b = &estimates->items[later];
        if (b->place > a->place) slopes[count++] = (b->value - a->value) / (b->place - a->place);
    }
    double slope = median(slopes, count);
    if (fabs(slope) > all->most_slope) return level;
    line sloped = line_with(all, estimates, from, to, slope);
    return is_better(&sloped, &level) ? sloped : level;
}

/* Sets `drift` from place `from` to place `to`. Only the last two members of the result count. */
static line fit_pieces(const evidence *all, int from, int to, double *drift)
{
    points estimates = between(&all->estimates, from, to);
    line whole = fit_line(all, &estimates, from, to);
    for (int place = from; place <= to; place++)
        drift[place] = whole.at_zero + whole.slope * place;
    int middle = (from + to) / 2;
    size_t early = between(&estimates, from, middle).count;
    if (middle == from || early < LEAST_FOR_SLOPE || estimates.count - early < LEAST_FOR_SLOPE)
        return whole;

    double first[RKS_CLOCK_PIECES + 1], second[RKS_CLOCK_PIECES + 1];
    line a = fit_pieces(all, from, middle, first);
    line b = fit_pieces(all, middle, to, second);
    line halves = {.error = (a.error + b.error) / 2,
                   .is_within_bounds = a.is_within_bounds && b.is_within_bounds};
    if (!is_better(&halves, &whole)) return whole;
    for (int place = from; place <= to; place++)
        drift[place] = place < middle   ? first[place]
                       : place > middle ? second[place]
                                        : (first[place] + second[place]) / 2;
    return halves;
}

/* Whether the clocks as they are break no bound, and are within `tolerance` of the estimate. */
static bool already_agree(const rks_clock *clock, const evidence *all, double tolerance)
{
    double room[2], none = -(double)clock->offset;
    find_room(all, 0, RKS_CLOCK_PIECES, 0, room);
    bool agree = room[LOWER] <= none && none <= room[UPPER];
    for (int place = 0; place <= RKS_CLOCK_PIECES; place++)
        agree &= fabs(clock->drift[place] - none) <= tolerance;
    return agree;
}

rks_clock_quality rks_clock_solve(rks_clock_fit *fit)
{
    rks_clock *clock = &fit->clock;
    /* Doubles would round a large offset, so they hold only what differs from one bound. */
    const rks_clock_bound *base = nearest(fit->bounds[LOWER], 0);
    clock->offset = (base ? base : nearest(fit->bounds[UPPER], 0))->limit;
    evidence all = {0};
    gather(fit, &all);
    bool is_two_way = all.bounds[LOWER].count > 0 && all.bounds[UPPER].count > 0;
    all.most_slope =
        (is_two_way ? MOST_DRIFT : MOST_ONE_SIDED_DRIFT) * (double)clock->length / RKS_CLOCK_PIECES;
    double error = fit_pieces(&all, 0, RKS_CLOCK_PIECES, clock->drift).error;

    double doubts[RKS_COUNT(all.estimates.items)];
    for (size_t i = 0; i < all.estimates.count; i++)
        doubts[i] = all.estimates.items[i].doubt;
    double uncertainty = error + median(doubts, all.estimates.count);
    if (is_two_way && already_agree(clock, &all, FAR_BETTER * uncertainty))
        *clock = (rks_clock){.first = clock->first, .length = clock->length};
    /* Nothing tells what the clocks did before the first estimate and after the last. */
    double seen = all.estimates.items[all.estimates.count - 1].place - all.estimates.items[0].place;
    uncertainty += USUAL_DRIFT * (double)clock->length * fmax(1 - (seen + 1) / RKS_CLOCK_PIECES, 0);
    return (rks_clock_quality){is_two_way ? uncertainty : INFINITY, all.waited};
}
