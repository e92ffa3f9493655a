/* What the findings on late ranks and on communication say for a job that runs in steps. */
#include "analysis/trace/findings.h"
#include <math.h>
#include <string.h>

enum { LISTED_STEPS = 8 };

/* Interpreted hosts are some percent late by chance. So a cause is named only if it costs this
 * share of the work, or this share of all waiting that no larger cause explains. */
static const double ABOVE_NOISE = 0.05;
static const double MOST_OF_THE_REST = 2.0 / 3;
/* Gloo's transfer is inferred from gaps, and holds its threads' waiting for a core. It is a warning
 * only from this share of the work on. */
static const double CERTAIN_TRANSFER = 0.25;

bool rks_may_be_chance(const rks_show *show, const rks_diagnosis *found)
{
    const rks_study *study = show->study;
    if (!study->gpu.steps.count) return false;
    double rest = (double)study->waiting;
    for (const rks_diagnosis *larger = show->diagnoses->items; larger < found; larger++)
        rest -= larger->cost;
    double work = study->gpu.devices.count ? rks_devices_sum(&study->gpu, RKS_DEVICE_SPAN)
                                           : rks_worked(study);
    double share = rks_share(found->cost, work);
    return share < RKS_WARN_SHARE || (share < ABOVE_NOISE && found->cost < MOST_OF_THE_REST * rest);
}

const char *rks_straggler_advice(const rks_show *show, const rks_diagnosis *found)
{
    if (rks_path_region(show, found->path)->role == RKS_ROLE_GPU_KERNEL)
        return "If this GPU has no more work than the others (longer sequences, more tokens), it "
               "is "
               "slow: look for throttling with 'nvidia-smi -q -d PERFORMANCE', or run without its "
               "node.";
    if (found->pattern == RKS_PATTERN_CHAIN && show->study->has_group_calls)
        return "If these are the stages of a pipeline, cut each batch into more micro-batches, or "
               "interleave forward and backward passes (1F1B). Moving work between the ranks will "
               "not help.";
    bool is_straggler =
        found->pattern == RKS_PATTERN_DELAY || found->pattern == RKS_PATTERN_SLOW_RANK ||
        found->pattern == RKS_PATTERN_SLOW_RANKS || found->pattern == RKS_PATTERN_CHANGING;
    if (!is_straggler || !show->study->gpu.steps.count) return NULL;
    return "Find what takes longer here than on the other ranks: larger samples, logging or "
           "checkpoints, garbage collection, or a shared core. Give the ranks equal batches, and "
           "move "
           "the rest out of the step. record_function() around its parts narrows it down.";
}

static void name_late_steps(const rks_show *show, rks_node *finding, const rks_diagnosis *found)
{
    const rks_study *study = show->study;
    const rks_step *steps = study->gpu.steps.items;
    char list[LISTED_STEPS * 16] = "";
    size_t length = 0, count = 0;
    for (size_t at = 0; at < study->gpu.steps.count; at++) {
        uint64_t end = at + 1 < study->gpu.steps.count ? steps[at + 1].begin : UINT64_MAX;
        bool is_late = false;
        for (const rks_delay *delay = study->delays; delay < study->delays + study->delay_count;
             delay++) {
            uint64_t middle = delay->begin + delay->length / 2;
            is_late |= middle >= steps[at].begin && middle < end &&
                       (found->pattern == RKS_PATTERN_DELAY
                            ? delay == found->worst
                            : delay->location == found->worst->location &&
                                  2 * delay->lateness >= found->worst->lateness &&
                                  rks_cause_of(study, delay->path) == found->cause);
        }
        if (is_late && count++ < LISTED_STEPS)
            length += (size_t)snprintf(list + length, sizeof list - length, "%s%u",
                                       length ? ", " : "", steps[at].number);
    }
    if (count)
        rks_finding_evidence(finding, "%s is latest in step%s %s%s.",
                             rks_location_phrase(show, found->worst->location).text,
                             count > 1 ? "s" : "", list, count > LISTED_STEPS ? " and others" : "");
}

/* PyTorch's own spans say little by their names, so this says what their time can be. */
static void explain_region(const rks_show *show, rks_node *finding, const rks_diagnosis *found)
{
    static const char autograd_node[] = "autograd::engine::evaluate_function";
    const rks_region *region = rks_path_region(show, found->path);
    uint32_t inner = found->cause->leaf;
    while (inner != RKS_ROOT_PATH && inner != found->path &&
           show->paths[inner].parent != found->path)
        inner = show->paths[inner].parent;
    if (inner != found->path && rks_path_region(show, inner)->role == RKS_ROLE_OPERATOR)
        rks_finding_evidence(finding, "Inside it, the operator that costs most is `%s`.",
                             rks_name_phrase(rks_path_region(show, inner)->name).text);
    else if (region->role == RKS_ROLE_STEP)
        rks_finding_evidence(finding, "That time lies in no operator and in no named region, so it "
                                      "is plain Python code or a blocking call.");
    if (strncmp(region->name, autograd_node, strlen(autograd_node)) == 0)
        rks_finding_evidence(finding, "This is a node of the backward pass. Its time includes the "
                                      "hooks on its gradients.");
}

void rks_add_training_evidence(const rks_show *show, rks_node *finding, const rks_diagnosis *found)
{
    if (!found->cause) return;
    explain_region(show, finding, found);
    if (found->worst && found->pattern != RKS_PATTERN_CHAIN) name_late_steps(show, finding, found);
}

bool rks_tell_staggered_start(rks_show *show, double unexplained)
{
    const rks_study *study = show->study;
    double ranks = 0, starts = 0, latest = 0;
    for (uint32_t rank = 0; rank < show->defs->rank_count; rank++) {
        const rks_location_sums *sums = &study->locations[show->defs->ranks[rank].locations[0]];
        if (!sums->has_steps) continue;
        ranks++;
        starts += (double)(sums->first - study->run_begin);
        latest = fmax(latest, (double)(sums->first - study->run_begin));
    }
    if (study->scope.has_window || 2 * (ranks * latest - starts) < unexplained) return false;
    rks_report_finding(
        show->report,
        &(rks_finding){"unexplained", RKS_LEVEL_INFO,
                       .advice =
                           "Record more steps, or call dist.barrier() just before the first."},
        "The ranks' recordings begin up to %s apart, so the cause of some waiting (%s) lies before "
        "them.",
        rks_duration(show, latest).text, rks_summed(show, unexplained).text);
    return true;
}

void rks_tell_gloo_transfer(rks_show *show, double ticks)
{
    double share = rks_share(ticks, rks_worked(show->study));
    const char *advice = "Communicate less often (no_sync() with gradient accumulation), give each "
                         "rank a spare core for gloo's threads, and check GLOO_SOCKET_IFNAME.";
    rks_finding kind = {"exposed_communication", RKS_LEVEL_INFO, .advice = advice};
    if (share >= CERTAIN_TRANSFER) kind = rks_loss(show, kind.id, ticks, advice);
    rks_report_finding(
        show->report, &kind,
        "The ranks spend %s (%s of the work) blocked in gloo after all have arrived.",
        rks_summed(show, ticks).text, rks_percent(share).text);
}
