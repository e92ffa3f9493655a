#include "record/archive/condition.h"

#include "record/session.h"
#include "trace/define.h"
#include "trace/last_state.h"
#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

/* A recording is written to every second. This allows for a slow file system and unequal clocks. */
static const int64_t SILENCE_NS = 30000000000;

/* A process that was killed keeps its id, but not its program, until its parent notices. */
static bool exists(int32_t pid)
{
    if (pid <= 0) return false;
    if (kill(pid, 0) != 0) return errno != ESRCH;
    char link[32];
    char first;
    snprintf(link, sizeof link, "/proc/%d/exe", pid);
    return readlink(link, &first, 1) >= 0 || errno != ENOENT;
}

static bool is_alive(const rks_part_head *head)
{
    if (head->process.fate != RKS_RAW_RUNNING ||
        head->last_anchor.unix_ns < rks_unix_ns() - SILENCE_NS)
        return false;
    char host[sizeof head->process.host] = "";
    gethostname(host, sizeof host - 1);
    return strcmp(host, head->process.host) != 0 || exists(head->process.pid);
}

typedef struct tally {
    size_t absent, unfinished, alive, with_gaps, disk_full, damaged;
    uint32_t notes;
} tally;

static tally count(const rks_placement *placement)
{
    tally sum = {0};
    for (size_t at = 0; at < placement->seats.count; at++) {
        const rks_process_part *part = placement->seats.items[at].part;
        sum.absent += !part;
        if (!part) continue;
        uint32_t fate = part->head.process.fate;
        sum.unfinished += fate == RKS_RAW_RUNNING || fate == RKS_RAW_KILLED;
        sum.alive += is_alive(&part->head);
        sum.with_gaps += part->head.has_gaps;
        sum.disk_full += fate == RKS_RAW_DISK_FULL;
        sum.damaged += part->head.is_damaged;
        sum.notes |= part->head.process.notes;
    }
    return sum;
}

bool rks_define_condition(rks_context *ctx, const rks_placement *placement, const char *name,
                          rks_defs *defs)
{
    tally sum = count(placement);
    if (sum.damaged)
        rks_warn_damage(ctx, "%s: the files of %zu processes are damaged, so these end early", name,
                        sum.damaged);
    if (sum.unfinished)
        rks_define_property(defs, RKS_PROPERTY_UNFINISHED, sum.alive ? "running" : "killed");
    const struct {
        bool holds;
        const char *text;
    } lacks[] = {
        {sum.alive, "The job is still running."},
        {sum.unfinished && !sum.alive, "The job was killed."},
        {sum.absent, "Some ranks recorded nothing."},
        {sum.with_gaps, "A part of the run was not kept, and only its totals are known."},
        {sum.disk_full, "The recording ended early, because the disk was full."},
        {sum.damaged, "Some files of the recording were damaged."},
        {sum.notes & RKS_RAW_FOREIGN_MPI, "Its MPI is of an unknown kind, and was only sampled."},
        {sum.notes & RKS_RAW_NO_STACKS, "The system hid the stacks of sleeping threads."},
        {sum.notes & RKS_RAW_TABLES_FULL, "Some call paths, communicators or threads did not fit."},
        {sum.notes & RKS_RAW_NO_TIMER, "Some threads could not be sampled."},
    };
    char text[1024] = "";
    for (size_t at = 0, used = 0; at < RKS_COUNT(lacks); at++)
        if (lacks[at].holds)
            used += (size_t)snprintf(text + used, sizeof text - used, "%s%s", used ? " " : "",
                                     lacks[at].text);
    if (*text) rks_define_property(defs, "RANKSCOPE::MISSING", text);
    return sum.unfinished;
}
