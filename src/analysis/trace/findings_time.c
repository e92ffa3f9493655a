/* The findings on time that is not waiting: transfer, I/O, the threads' runtime, and the hot spot.
 */
#include "analysis/trace/findings.h"
#include "analysis/trace/hang.h"
#include <math.h>

/* A call that moves fewer bytes than this takes the time of its latency. */
static const double SMALL_CALL_BYTES = 8192;
/* No network of a cluster is slower than this, in seconds and in bytes a second. */
static const double LONGEST_LATENCY = 200e-6;
static const double LEAST_BANDWIDTH = 50e6;

/* The function with most time of an account. */
typedef struct hot_spot {
    uint32_t path; /* the one with most of that */
    double ticks;
    double calls;
} hot_spot;

static bool counts_for(const rks_show *show, uint32_t path, rks_account account)
{
    return show->study->profile.path_accounts[path] == account &&
           !(show->study->profile.path_traits[path] & RKS_TRAIT_TRACER);
}

static hot_spot find_hot_spot(rks_show *show, rks_account account)
{
    const rks_study *study = show->study;
    double *by_region = memset(show->values, 0, study->profile.region_count * sizeof *by_region);
    uint32_t hottest = 0;
    for (uint32_t path = 0; path < show->path_count; path++) {
        if (!counts_for(show, path, account)) continue;
        uint32_t region = show->paths[rks_culprit_path(study, path)].region;
        by_region[region] += (double)study->busy[path];
        if (by_region[region] > by_region[hottest]) hottest = region;
    }
    hot_spot spot = {.ticks = by_region[hottest],
                     .calls = (double)study->profile.regions[hottest].calls};
    uint64_t most = 0;
    for (uint32_t path = 0; path < show->path_count; path++) {
        if (study->busy[path] <= most || !counts_for(show, path, account) ||
            show->paths[rks_culprit_path(study, path)].region != hottest)
            continue;
        most = study->busy[path];
        spot.path = rks_culprit_path(study, path);
    }
    return spot;
}

static rks_phrase name_of(const rks_show *show, hot_spot spot)
{
    return rks_name_phrase(rks_path_region(show, spot.path)->name);
}

void rks_finding_file(const rks_show *show, rks_node *finding)
{
    const rks_file_sums *files = show->study->files;
    uint32_t longest = 0;
    for (uint32_t file = 0; file < rks_defs_count(show->defs, RKS_TYPE_IO_FILE); file++)
        if (files[file].ticks > files[longest].ticks) longest = file;
    if (!rks_defs_count(show->defs, RKS_TYPE_IO_FILE) || !files[longest].ticks) return;
    rks_finding_evidence(finding,
                         "The file with most time is %s: %s read and %s written in %s operations.",
                         rks_name_phrase(rks_defs_name(show->defs, RKS_TYPE_IO_FILE, longest)).text,
                         rks_bytes((double)files[longest].bytes_read).text,
                         rks_bytes((double)files[longest].bytes_written).text,
                         rks_count((double)files[longest].operations).text);
}

/* The mean bytes that one call of this region moves; NaN if the trace does not say. */
static double bytes_per_call(const rks_show *show, const rks_region *region)
{
    const rks_totals *totals = &show->study->totals;
    double bytes = (double)(totals->bytes + totals->one_sided_bytes);
    double calls = (double)(totals->matched + totals->unmatched_sends + totals->one_sided);
    if (region->group == RKS_GROUP_MPI_COLLECTIVE) {
        bytes = calls = 0;
        for (int op = 0; op < RKS_COLLECTIVE_OPS; op++) {
            if (rks_role_of_collective(op) != region->role) continue;
            /* Weighed by time, so that many small reductions do not hide a large exchange. */
            const struct rks_collective_sums *sums = &totals->collectives[op];
            bytes += rks_share((double)sums->bytes_sent, (double)sums->calls) * (double)sums->ticks;
            calls += (double)sums->ticks;
        }
    }
    return calls > 0 ? bytes / calls : NAN;
}

static bool is_too_slow(const rks_show *show, hot_spot spot, double bytes)
{
    return rks_in_seconds(show, spot.ticks) >
           (LONGEST_LATENCY + bytes / LEAST_BANDWIDTH) * spot.calls;
}

static const char *transfer_advice(const rks_show *show, hot_spot spot, double bytes)
{
    const rks_region *region = rks_path_region(show, spot.path);
    if (rks_region_has(region, RKS_POLLS))
        return "Test less often, or wait once there is no other work.";
    if (region->group == RKS_GROUP_OTHER)
        return "This call moves no data. Make it once and keep the result.";
    if (isnan(bytes))
        return "The trace does not say how much data that is. Try fewer calls, and overlap them "
               "with work.";
    if (is_too_slow(show, spot, bytes))
        return "So little data should take far less time. Check whether ranks share cores or lose "
               "them to other processes, and which network MPI uses.";
    if (bytes >= SMALL_CALL_BYTES)
        return "Move less data or move it less often, keep neighbours on one node, and overlap "
               "transfers with work.";
    return "The calls are small, so latency counts: send fewer, larger messages, and merge "
           "collectives.";
}

void rks_tell_transfer(rks_show *show)
{
    double all =
        (double)show->study->ledger[RKS_TRANSFER] - rks_booked_on_gpus(show->study, RKS_TRANSFER);
    if (!rks_stands_out(show, all)) return;
    hot_spot spot = find_hot_spot(show, RKS_TRANSFER);
    if (rks_path_region(show, spot.path)->role == RKS_ROLE_GROUP_WAIT) {
        rks_tell_gloo_transfer(show, all);
        return;
    }
    double bytes = bytes_per_call(show, rks_path_region(show, spot.path));
    if (is_too_slow(show, spot, isnan(bytes) ? 0 : bytes) && rks_cores_take_calls(show, all))
        return;
    rks_finding kind = rks_loss(show, "transfer", all, transfer_advice(show, spot, bytes));
    rks_node *finding = rks_report_finding(
        show->report, &kind,
        "Communication took %s (%s of the work) after all partners had arrived.",
        rks_summed(show, all).text, rks_percent(rks_share_of_work(show, all)).text);
    rks_finding_evidence(finding, "%s of that is in `%s`, over %s calls.",
                         rks_percent(spot.ticks / all).text, name_of(show, spot).text,
                         rks_count(spot.calls).text);
    if (bytes > 0)
        rks_finding_evidence(finding, "A transfer has %s on average.", rks_bytes(bytes).text);
    rks_finding_place(show, finding, spot.path);
}

bool rks_io_is_shared(const rks_show *show, const rks_diagnosis *found)
{
    double own = 0;
    for (uint32_t rank = 0; rank < show->defs->rank_count; rank++)
        own += found->cause->ranks[rank].time;
    return found->rank_share <= 0.9 ? own > found->cost : own > 2 * found->cost;
}

/* I/O that all ranks do, so that it shows as time of its own rather than as waiting. */
void rks_tell_io(rks_show *show)
{
    double own = (double)show->study->ledger[RKS_IO];
    double waiting = 0;
    for (size_t i = 0; i < show->diagnoses->count; i++) {
        const rks_diagnosis *found = &show->diagnoses->items[i];
        if (found->pattern != RKS_PATTERN_IO) continue;
        if (rks_io_is_shared(show, found))
            waiting += found->cost;
        else
            for (uint32_t rank = 0; rank < show->defs->rank_count; rank++)
                own -= found->cause->ranks[rank].time;
    }
    if (!rks_stands_out(show, own + waiting)) return;
    hot_spot spot = find_hot_spot(show, RKS_IO);
    rks_finding kind = rks_loss(show, "slow_io", own + waiting,
                                "Read and write less, in larger pieces or in the background. "
                                "'rankscope record' shows how the files are used.");
    rks_node *finding = rks_report_finding(
        show->report, &kind, "File I/O cost %s (%s of the work), most of it in `%s`.",
        rks_summed(show, own + waiting).text,
        rks_percent(rks_share_of_work(show, own + waiting)).text, name_of(show, spot).text);
    if (rks_matters(show, waiting))
        rks_finding_evidence(finding, "%s of that is waiting for the I/O of others.",
                             rks_percent(waiting / (own + waiting)).text);
    /* The ranks of a collective file call exchange messages, and each needs a core for that. */
    if (show->study->totals.waits[RKS_WAIT_FILE].ticks && show->cores.in_calls >= own / 2)
        rks_finding_evidence(
            finding,
            "The ranks also queued for a core inside calls for %s, which slows collective I/O. "
            "Give each rank a core of its own before you blame the file system.",
            rks_summed(show, show->cores.in_calls).text);
    rks_finding_file(show, finding);
    rks_finding_place(show, finding, spot.path);
}

void rks_tell_runtime(rks_show *show)
{
    const rks_study *study = show->study;
    double all = 0;
    uint32_t most = RKS_ROOT_PATH;
    for (uint32_t path = 1; path < show->path_count; path++) {
        if (!counts_for(show, path, RKS_OVERHEAD)) continue;
        all += (double)study->busy[path];
        if (most == RKS_ROOT_PATH || study->busy[path] > study->busy[most]) most = path;
    }
    if (!rks_stands_out(show, all)) return;
    if (is_too_slow(show,
                    (hot_spot){most, (double)study->busy[most], (double)show->paths[most].calls},
                    0) &&
        rks_cores_take_calls(show, all))
        return;
    rks_finding kind = rks_loss(show, "thread_overhead", all,
                                "Use fewer and longer parallel regions, tasks and locked sections, "
                                "and check that each thread has a core of its own.");
    rks_node *finding = rks_report_finding(
        show->report, &kind,
        "Barriers, locks and tasks took %s (%s of the work) beyond their waiting.",
        rks_summed(show, all).text, rks_percent(rks_share_of_work(show, all)).text);
    rks_finding_place(show, finding, most);
}

static bool is_damaged(const rks_study *study)
{
    for (uint32_t location = 0; location < study->defs->location_count; location++)
        if (study->locations[location].damaged) return true;
    return false;
}

static const char *hot_spot_advice(const rks_show *show, hot_spot spot)
{
    if (spot.path == RKS_ROOT_PATH && show->defs->context_count > 0)
        return "The run was too short for its functions to be sampled. Record a longer one.";
    if (spot.path == RKS_ROOT_PATH || rks_path_region(show, spot.path)->role == RKS_ROLE_PROGRAM)
        return "The trace does not show the program's own functions. 'rankscope record --trace' "
               "samples them.";
    return "To make the run faster, start with this region's own code.";
}

/* An all-clear needs evidence too: that little is lost, and that little is unknown. */
void rks_tell_hot_spot(rks_show *show)
{
    const rks_study *study = show->study;
    /* With one thread nobody waits, and where the time goes is the answer. */
    bool is_serial = study->efficiency.threads == 1 && show->defs->mpi_rank_count == 0 &&
                     !study->gpu.devices.count;
    if ((show->has_warning && !is_serial) || rks_much_is_unknown(study) ||
        rks_report_has_hang(show->report))
        return;
    if (study->gpu.devices.count && rks_tell_hot_kernel(show)) return;
    hot_spot spot = find_hot_spot(show, RKS_USEFUL);
    if (spot.ticks <= 0 || rks_share_of_work(show, (double)study->ledger[RKS_USEFUL]) < 0.5) return;
    bool slept = rks_share_of_work(show, (double)study->blocked) >= RKS_HIGH_SHARE;
    bool is_healthy = study->efficiency.threads > 1 && !slept && !is_damaged(study) &&
                      study->efficiency.factors[RKS_FACTOR_PARALLEL] >= 1 - RKS_HIGH_SHARE;
    rks_node *finding = rks_report_finding(
        show->report,
        &(rks_finding){.id = "hot_spot",
                       .level = RKS_LEVEL_OK,
                       .advice = hot_spot_advice(show, spot),
                       .leads = is_serial && show->has_warning &&
                                spot.ticks > (double)study->ledger[RKS_IO]},
        "%sMost time, %s, is in `%s`.",
        is_healthy ? "No large loss to waiting or communication was found. " : "",
        rks_percent(rks_share_of_work(show, spot.ticks)).text, name_of(show, spot).text);
    if (slept)
        rks_finding_evidence(finding, "Beside that, threads slept or had no task for %s.",
                             rks_summed(show, (double)study->blocked).text);
    rks_finding_place(show, finding, spot.path);
}
