/* Each thread leaves its time in calls in bins, and the moments of its first and last call. Within
 * one bin, threads that were busy for 3 and 4 ms kept the job in I/O for at least 4 ms, if they
 * overlapped, and for at most 7. Adding that up over the widest bins gives the two bounds.
 *
 * The likely figure uses finer cells. A bin's time is spread evenly over the part of the bin
 * between the thread's first and last call, which keeps apart processes that ran one after another.
 * In a cell the threads count as independent: two that are each busy for half of it leave a quarter
 * idle.
 */
#include "record/wall.h"

#include <math.h>

enum { CELLS = 2048, BINS = RKS_MAPPED_BUSY_BINS };

/* Times are nanoseconds since the job's start. */
typedef struct grid {
    double start, width;
    size_t count;
} grid;

typedef struct walls {
    size_t threads;
    double first, last, longest;
    grid coarse, fine;
    double most[BINS + 1], least[BINS + 1];
    double idle[CELLS];
    double own[CELLS]; /* of the thread at hand; all 0 in between */
} walls;

typedef void thread_fn(walls *sum, const rks_counters *process, const rks_mapped_thread *thread);

static void each_busy_thread(walls *sum, const rks_counters *processes, size_t count,
                             thread_fn *visit)
{
    for (size_t i = 0; i < count; i++) {
        const rks_mapped_thread *thread = NULL;
        for (size_t seen = 0; (thread = rks_counters_next_thread(&processes[i], thread, &seen));)
            if (thread->busy_span.first_start &&
                thread->busy_span.first_start < thread->busy_span.last_end)
                visit(sum, &processes[i], thread);
    }
}

static double width_of(const rks_mapped_thread *thread)
{
    return ldexp(1, RKS_MAPPED_BUSY_SHIFT + (int)thread->level);
}

static void measure(walls *sum, const rks_counters *process, const rks_mapped_thread *thread)
{
    double first = (double)rks_counters_time(process, thread->busy_span.first_start);
    double last = (double)rks_counters_time(process, thread->busy_span.last_end);
    double busy =
        fmin((double)thread->layer_ns[RKS_LAYER_POSIX] + (double)thread->layer_ns[RKS_LAYER_STDIO],
             last - first);
    sum->first = sum->threads++ ? fmin(sum->first, first) : first;
    sum->last = fmax(sum->last, last);
    sum->longest = fmax(sum->longest, busy);
    sum->coarse.width = fmax(sum->coarse.width, width_of(thread));
}

static size_t cell_at(grid cells, double time)
{
    return (size_t)fmin(fmax((time - cells.start) / cells.width, 0), (double)cells.count - 1);
}

typedef struct cell_range {
    size_t first, last;
} cell_range;

/* Into `own`. */
static cell_range spread(double *own, grid cells, const rks_counters *process,
                         const rks_mapped_thread *thread)
{
    double shift = (double)process->shift_ns;
    double width = width_of(thread);
    double first = (double)thread->busy_span.first_start + shift;
    double last = (double)thread->busy_span.last_end + shift;
    for (size_t bin = 0; bin < BINS; bin++) {
        if (!thread->busy[bin]) continue;
        double from = fmax(shift + (double)bin * width, first);
        double to = fmin(shift + (double)(bin + 1) * width, last);
        if (from >= to) continue;
        double share = fmin((double)thread->busy[bin] / (to - from), 1);
        for (size_t cell = cell_at(cells, from); cell <= cell_at(cells, to); cell++) {
            double edge = cells.start + (double)cell * cells.width;
            own[cell] += share * fmax(fmin(to, edge + cells.width) - fmax(from, edge), 0);
        }
    }
    return (cell_range){cell_at(cells, first), cell_at(cells, last)};
}

static void add_thread(walls *sum, const rks_counters *process, const rks_mapped_thread *thread)
{
    cell_range range = spread(sum->own, sum->coarse, process, thread);
    for (size_t cell = range.first; cell <= range.last; cell++) {
        sum->most[cell] += sum->own[cell];
        sum->least[cell] = fmax(sum->least[cell], sum->own[cell]);
        sum->own[cell] = 0;
    }
    range = spread(sum->own, sum->fine, process, thread);
    for (size_t cell = range.first; cell <= range.last; cell++) {
        sum->idle[cell] *= fmax(1 - sum->own[cell] / sum->fine.width, 0);
        sum->own[cell] = 0;
    }
}

rks_supplement_wall rks_wall_of(const rks_counters *processes, size_t count)
{
    walls sum;
    memset(&sum, 0, offsetof(walls, most));
    each_busy_thread(&sum, processes, count, measure);
    if (sum.threads < 2 || sum.last <= sum.first)
        return (rks_supplement_wall){sum.longest / 1e9, sum.longest / 1e9, sum.longest / 1e9};

    memset(sum.most, 0, sizeof sum - offsetof(walls, most));
    sum.coarse.count = BINS + 1;
    while (sum.last > sum.coarse.width * BINS)
        sum.coarse.width *= 2;
    sum.fine = (grid){sum.first, (sum.last - sum.first) / CELLS, CELLS};
    for (size_t cell = 0; cell < CELLS; cell++)
        sum.idle[cell] = 1;
    each_busy_thread(&sum, processes, count, add_thread);

    double least = 0;
    double likely = 0;
    double most = 0;
    for (size_t cell = 0; cell <= BINS; cell++) {
        least += sum.least[cell];
        most += fmin(sum.most[cell], sum.coarse.width);
    }
    for (size_t cell = 0; cell < CELLS; cell++)
        likely += (1 - sum.idle[cell]) * sum.fine.width;
    least = fmax(least, sum.longest);
    most = fmax(fmin(most, sum.last - sum.first), least);
    return (rks_supplement_wall){least / 1e9, fmin(fmax(likely, least), most) / 1e9, most / 1e9};
}
