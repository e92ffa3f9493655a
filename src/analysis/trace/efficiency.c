/* POP's multiplicative efficiencies, between MPI_Init and MPI_Finalize.
 *
 * The factors of the whole run count the useful time of all threads. For a hybrid run they are
 * split: those of MPI count as useful whatever a rank's main thread does outside MPI, and those of
 * OpenMP are what is left, so that the two multiply to the whole. */
#include "analysis/trace/steps.h"
#include <math.h>

const rks_term rks_factors[RKS_FACTORS] = {
    [RKS_FACTOR_PARALLEL] = {"parallel", "Parallel"},
    [RKS_FACTOR_LOAD_BALANCE] = {"load_balance", "Load balance"},
    [RKS_FACTOR_COMMUNICATION] = {"communication", "Communication"},
    [RKS_FACTOR_SERIALISATION] = {"serialisation", "Serialisation (at most)"},
    [RKS_FACTOR_TRANSFER] = {"transfer", "Transfer (at least)"},
};

struct usefulness {
    double sum;
    double most;
};

static void add_useful(struct usefulness *useful, uint64_t ticks)
{
    useful->sum += (double)ticks;
    useful->most = fmax(useful->most, (double)ticks);
}

static bool counts(const rks_study *study, uint32_t rank)
{
    const rks_defs *defs = study->defs;
    const rks_location_sums *sums = &study->locations[defs->ranks[rank].locations[0]];
    return study->scope.ranks[rank] && sums->has_events && !sums->damaged &&
           (!defs->mpi_rank_count || rank < defs->mpi_rank_count);
}

static uint64_t work_time(const rks_study *study, const rks_location_sums *sums)
{
    if (sums->begin == sums->end) return 0;
    return rks_scope_overlap(&study->scope, sums->work_begin, sums->work_end);
}

/* With instant transfers the run would take at least the computation on its critical path, which
 * is NaN if that path cannot be told. */
static void rate(double *factors, struct usefulness useful, double threads, double elapsed,
                 double critical)
{
    double mean = useful.sum / threads;
    factors[RKS_FACTOR_PARALLEL] = fmin(mean / elapsed, 1);
    factors[RKS_FACTOR_COMMUNICATION] = useful.most / elapsed;
    if (useful.most <= 0) return;
    factors[RKS_FACTOR_LOAD_BALANCE] = fmin(mean / useful.most, 1);
    if (isnan(critical)) return;
    double ideal = fmin(fmax(critical, useful.most), elapsed);
    factors[RKS_FACTOR_SERIALISATION] = useful.most / ideal;
    factors[RKS_FACTOR_TRANSFER] = ideal / elapsed;
}

/* Main threads and OpenMP's workers hold a core throughout. Other threads do while they exist. None
 * does while it sleeps on a condition or a join. */
static double count_threads(const rks_study *study, double elapsed)
{
    double threads = 0;
    for (uint32_t location = 0; location < study->defs->location_count; location++) {
        const rks_location *where = &study->defs->locations[location];
        const rks_location_sums *sums = &study->locations[location];
        if (!counts(study, where->rank) || sums->begin == sums->end) continue;
        double held = !where->thread || sums->is_worker ? elapsed : (double)work_time(study, sums);
        threads += fmin(fmax(held - (double)sums->blocked, 0) / elapsed, 1);
    }
    return threads;
}

rks_status rks_rate_efficiency(rks_work *work, rks_error *err)
{
    (void)err;
    rks_study *study = work->study;
    const rks_defs *defs = study->defs;
    rks_efficiency *e = &study->efficiency;
    *e = (rks_efficiency){.begin = UINT64_MAX};
    for (int factor = 0; factor < RKS_FACTORS; factor++)
        e->factors[factor] = e->mpi[factor] = e->openmp[factor] = NAN;
    struct usefulness all = {0};
    struct usefulness outside_mpi = {0};
    for (uint32_t location = 0; location < defs->location_count; location++) {
        const rks_location_sums *sums = &study->locations[location];
        if (!counts(study, defs->locations[location].rank)) continue;
        add_useful(&all, sums->ledger[RKS_USEFUL]);
        e->is_hybrid |= sums->is_worker && defs->rank_count > 1;
        if (defs->locations[location].thread) continue;
        uint64_t ticks = work_time(study, sums);
        add_useful(&outside_mpi, ticks - RKS_MIN(ticks, sums->in_mpi + sums->in_tracer));
        e->ranks++;
        e->begin = RKS_MIN(e->begin, sums->work_begin);
        e->end = RKS_MAX(e->end, sums->work_end);
    }
    /* Where there are GPUs, their kernels are the useful work, and each GPU counts as a thread. */
    size_t gpus = study->gpu.devices.count;
    if (gpus) all = (struct usefulness){0};
    for (size_t at = 0; at < gpus; at++)
        add_useful(&all, study->gpu.devices.items[at].figures[RKS_DEVICE_COMPUTE]);
    e->is_hybrid &= !gpus;
    for (size_t at = 0; at < gpus; at++) {
        const rks_location_sums *sums =
            &study->locations[study->first_streams[study->gpu.devices.items[at].rank]];
        e->begin = RKS_MIN(e->begin, sums->work_begin);
        e->end = RKS_MAX(e->end, sums->work_end);
    }
    e->begin = RKS_MIN(RKS_MAX(e->begin, study->begin), study->end);
    e->end = RKS_MAX(RKS_MIN(e->end, study->end), e->begin);
    e->useful_sum = all.sum;
    e->elapsed = fmax((double)(e->end - e->begin) - (double)study->critical_tracer,
                      fmax(all.most, e->is_hybrid ? outside_mpi.most : 0));
    if (!e->ranks || e->elapsed <= 0 ||
        (e->threads = gpus ? (double)gpus : count_threads(study, e->elapsed)) <= 0)
        return RKS_OK;

    double if_known = rks_much_is_unknown(study) ? NAN : 1;
    rate(e->factors, all, e->threads, e->elapsed, if_known * (double)study->critical_useful);
    if (!e->is_hybrid) return RKS_OK;
    rate(e->mpi, outside_mpi, e->ranks, e->elapsed, if_known * (double)study->critical_outside_mpi);
    for (int factor = 0; factor < RKS_FACTORS; factor++)
        if (e->mpi[factor] > 0) e->openmp[factor] = e->factors[factor] / e->mpi[factor];
    return RKS_OK;
}
