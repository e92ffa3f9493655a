/* Books each moment of each thread to one account.
 *
 * A thread's time outside its work is start-up. Within the work, a wait goes to the account of its
 * kind, and all else to that of its call path. The walk that compares stretches notes these times
 * by location and call path, and they are added up here, on process 0. */
#include "analysis/trace/gpu_steps.h"
#include "analysis/trace/matrix.h"
#include "base/team.h"
#include <stdlib.h>

static bool is_thread(const rks_study *study, uint32_t location)
{
    return study->locations[location].has_events &&
           study->defs->locations[location].type != OTF2_LOCATION_TYPE_ACCELERATOR_STREAM &&
           study->defs->locations[location].type != OTF2_LOCATION_TYPE_METRIC;
}

/* An OpenMP worker stands ready for as long as its main thread works or waits for other ranks. */
static void place_worker(const rks_study *study, rks_location_sums *sums,
                         const rks_location_sums *master)
{
    sums->begin = master->begin;
    sums->end = RKS_MAX(sums->last, master->end);
    sums->work_begin = master->work_begin;
    sums->work_end = master->work_end;
    if (master->finalizes)
        sums->work_end =
            RKS_MIN(study->locations[study->last_to_finalize].work_end, master->finalize_leave);
}

static bool began_together(const rks_location_sums *a, const rks_location_sums *b)
{
    uint64_t apart = RKS_MAX(a->first, b->first) - RKS_MIN(a->first, b->first);
    return a->function && a->function == b->function && !a->is_worker && !b->is_worker &&
           a->begin < a->end && b->begin < b->end &&
           apart <= RKS_MIN(a->last - a->first, b->last - b->first) / 4;
}

/* Threads that begin together in one function share some work, so each counts until the last of
 * them has ended. */
static void place_fellows(rks_study *study, const rks_rank *rank)
{
    for (uint32_t first = 1, end; first < rank->location_count; first = end) {
        uint32_t last = rank->locations[first];
        for (end = first + 1;
             end < rank->location_count && began_together(&study->locations[rank->locations[first]],
                                                          &study->locations[rank->locations[end]]);
             end++)
            if (study->locations[rank->locations[end]].last > study->locations[last].last)
                last = rank->locations[end];
        for (uint32_t thread = first; thread < end; thread++) {
            rks_location_sums *sums = &study->locations[rank->locations[thread]];
            if (rank->locations[thread] == last) continue;
            sums->last_fellow = last + 1;
            sums->end = study->locations[last].end;
            sums->work_end = study->locations[last].work_end;
        }
    }
}

void rks_place_threads(rks_study *study)
{
    const rks_defs *defs = study->defs;
    for (uint32_t at = 0; at < defs->location_count; at++) {
        uint32_t location = defs->locations_by_rank[at];
        rks_location_sums *sums = &study->locations[location];
        const rks_location_sums *master = &study->locations[rks_main_thread(defs, location)];
        if (!is_thread(study, location)) continue;
        sums->begin = sums == master ? study->run_begin : sums->first;
        sums->end = sums->last;
        if (sums == master || !master->has_events) {
            sums->is_worker = 0;
        } else if (sums->is_worker) {
            place_worker(study, sums, master);
        } else {
            if (master->initialises)
                sums->work_begin = RKS_MAX(sums->work_begin, master->work_begin);
            if (master->finalizes) sums->work_end = RKS_MIN(sums->work_end, master->work_end);
        }
    }
    for (uint32_t rank = 0; rank < defs->rank_count; rank++)
        place_fellows(study, &defs->ranks[rank]);
}

static rks_account account_in(const rks_study *study, uint32_t location, uint32_t path)
{
    const rks_location_sums *sums = &study->locations[location];
    if (path != RKS_ROOT_PATH || !study->defs->locations[location].thread || sums->calls_mpi)
        return study->profile.path_accounts[path];
    /* Other threads run all their work in regions. */
    return sums->is_worker ? RKS_OVERHEAD : RKS_IDLE;
}

static void book_busy(rks_study *study, uint32_t location, const rks_sum *sum)
{
    rks_location_sums *sums = &study->locations[location];
    uint32_t path = (uint32_t)sum->subject;
    if (rks_stands_for_gpus(study, location)) {
        rks_book_gpu_path(study, path, sum->amount);
        return;
    }
    uint8_t traits = study->profile.path_traits[path];
    rks_account account = account_in(study, location, path);
    sums->ledger[account] += sum->amount;
    if (account == study->profile.path_accounts[path]) study->busy[path] += sum->amount;
    if (account == RKS_IDLE) sums->blocked += sum->amount;
    if (traits & RKS_TRAIT_OFF) sums->unrecorded += sum->amount;
    if (traits & RKS_TRAIT_TRACER)
        sums->in_tracer += sum->amount;
    else if (traits & RKS_TRAIT_MPI)
        sums->in_mpi += sum->amount;
}

/* Process 0's, while it reads the sums. */
struct gatherer {
    rks_study *study;
    rks_map waits; /* by path and kind, an index into the study's list */
    rks_map costs; /* by path */
    rks_matrix_pairs matrix;
    struct {
        uint32_t location;
        uint32_t index;
        uint64_t amount;
    } cost; /* the parts of a cost follow each other, one for each blame */
};

static bool book_waiting(struct gatherer *g, uint32_t location, const rks_sum *sum)
{
    rks_study *study = g->study;
    rks_location_sums *sums = &study->locations[location];
    const rks_wait_state *state = &rks_wait_states[sum->detail];
    bool untold = sum->measure == RKS_SUM_UNTOLD;
    sums->ledger[untold ? RKS_UNKNOWN : state->account] += sum->amount;
    if (state->is_free) sums->blocked += sum->amount;
    if (!state->within_rank && sum->detail != RKS_WAIT_FINALIZE) sums->in_mpi += sum->amount;
    if (untold || state->account != RKS_WAITING) return true;

    uint64_t key = sum->subject << 8 | sum->detail;
    uint32_t index = rks_map_get(&g->waits, key);
    if (index == RKS_NONE) {
        index = (uint32_t)study->path_waits.count;
        if (!rks_map_put(&g->waits, key, index) ||
            !rks_array_push(&study->path_waits,
                            (rks_path_wait){(uint32_t)sum->subject, (rks_wait_kind)sum->detail}))
            return false;
    }
    rks_spread_add(&study->path_waits.items[index].spread, location, sum->amount);
    return true;
}

static void end_cost(struct gatherer *g)
{
    if (g->cost.amount)
        rks_spread_add(&g->study->path_costs.items[g->cost.index].spread, g->cost.location,
                       g->cost.amount);
    g->cost.amount = 0;
}

static bool book_cost(struct gatherer *g, uint32_t location, const rks_sum *sum)
{
    rks_study *study = g->study;
    uint32_t index = rks_map_get(&g->costs, sum->subject);
    if (index == RKS_NONE) {
        index = (uint32_t)study->path_costs.count;
        if (!rks_map_put(&g->costs, sum->subject, index) ||
            !rks_array_push(&study->path_costs, (rks_path_cost){(uint32_t)sum->subject}))
            return false;
    }
    if (location != g->cost.location || index != g->cost.index) end_cost(g);
    g->cost.location = location;
    g->cost.index = index;
    g->cost.amount += sum->amount;
    study->path_costs.items[index].direct += sum->direct;
    study->path_costs.items[index].idle += sum->idle;
    study->locations[location].cost += sum->amount;
    return true;
}

static void book_traffic(rks_study *study, rks_pair pair)
{
    size_t at = RKS_MIN(study->pair_count, RKS_HEAVIEST_PAIRS);
    study->pair_count++;
    for (; at && study->pairs[at - 1].bytes < pair.bytes; at--)
        if (at < RKS_HEAVIEST_PAIRS) study->pairs[at] = study->pairs[at - 1];
    if (at < RKS_HEAVIEST_PAIRS) study->pairs[at] = pair;
}

static void book_file(rks_study *study, const rks_sum *sum)
{
    uint32_t files = rks_defs_count(study->defs, RKS_TYPE_IO_FILE);
    rks_file_sums *file = &study->files[RKS_MIN(sum->subject, files)];
    file->operations += sum->transfers;
    file->ticks += sum->amount;
    if (sum->detail == OTF2_IO_OPERATION_MODE_READ) file->bytes_read += sum->bytes;
    if (sum->detail == OTF2_IO_OPERATION_MODE_WRITE) file->bytes_written += sum->bytes;
}

static rks_status take_sum(void *user, uint32_t location, const rks_sum *sum, rks_error *err)
{
    struct gatherer *g = user;
    rks_study *study = g->study;
    switch ((rks_measure)sum->measure) {
    case RKS_SUM_BUSY: book_busy(study, location, sum); break;
    case RKS_SUM_WAITING:
    case RKS_SUM_UNTOLD: return book_waiting(g, location, sum) ? RKS_OK : rks_fail_memory(err);
    case RKS_SUM_COST: return book_cost(g, location, sum) ? RKS_OK : rks_fail_memory(err);
    case RKS_SUM_CRITICAL:
        study->critical[sum->subject] += sum->amount;
        if (!sum->detail) study->locations[location].critical += sum->amount;
        break;
    case RKS_SUM_TRAFFIC: {
        rks_pair pair = {(uint32_t)sum->subject, study->defs->locations[location].rank,
                         sum->transfers, sum->amount};
        book_traffic(study, pair);
        return rks_matrix_add(&g->matrix, study, pair) ? RKS_OK : rks_fail_memory(err);
    }
    case RKS_SUM_FILE: book_file(study, sum); break;
    case RKS_SUM_GAUGE: return rks_gather_gauge(study, sum, err);
    default: return rks_gather_gpu_sum(study, location, sum, err);
    }
    return RKS_OK;
}

static void close_ledger(rks_study *study)
{
    for (uint32_t location = 0; location < study->defs->location_count; location++) {
        rks_location_sums *sums = &study->locations[location];
        if (!rks_scope_has(&study->scope, study->defs, location)) continue;
        uint64_t rest = rks_scope_overlap(&study->scope, sums->begin, sums->end);
        for (rks_account account = 0; account < RKS_ACCOUNTS; account++)
            rest -= RKS_MIN(rest, sums->ledger[account]);
        if (!rks_stands_for_gpus(study, location)) sums->ledger[RKS_STARTUP] += rest;
        rks_add_words(study->ledger, sums->ledger, RKS_ACCOUNTS);
        study->unrecorded += sums->unrecorded;
        study->blocked += sums->blocked;
    }
}

rks_status rks_gather_sums(rks_work *work, rks_error *err)
{
    rks_study *study = work->study;
    for (unsigned worker = 0; worker < work->workers; worker++)
        rks_sums_flush(&work->tallies[worker].sums);
    RKS_TRY(rks_shuffle_seal(work->sums, err));
    if (rks_team_rank(work->ctx)) return RKS_OK;

    size_t paths = study->profile.tree.paths.count;
    size_t files = (size_t)rks_defs_count(study->defs, RKS_TYPE_IO_FILE) + 1;
    study->busy = calloc(paths, sizeof *study->busy);
    study->critical = calloc(paths, sizeof *study->critical);
    study->files = calloc(files, sizeof *study->files);
    if (!study->busy || !study->critical || !study->files) return rks_fail_memory(err);
    struct gatherer g = {.study = study};
    rks_status st = rks_sums_read(work->sums, take_sum, &g, err);
    if (!rks_matrix_finish(&g.matrix, study) && st == RKS_OK) st = rks_fail_memory(err);
    end_cost(&g);
    rks_book_gpus(study);
    close_ledger(study);
    rks_map_release(&g.waits);
    rks_map_release(&g.costs);
    return st;
}
