#include "record/drain/traced.h"
#include "record/session.h"
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

/* "OFFSET_NS:PARTS_PER_MILLION" */
#define INJECTED_CLOCK "RANKSCOPE_TRACE_CLOCK"

uint64_t rks_monotonic_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * 1000000000U + (uint64_t)now.tv_nsec;
}

void rks_node_clock_start(rks_node_clock *clock)
{
    *clock = (rks_node_clock){0};
    const char *injected = rks_environment_text(INJECTED_CLOCK);
    if (injected) {
        char *rest;
        clock->offset_ns = strtoll(injected, &rest, 10);
        clock->drift = *rest == ':' ? strtod(rest + 1, NULL) * 1e-6 : 0;
        clock->drift_from = rks_monotonic_ns();
        (void)snprintf(clock->name, sizeof clock->name, "%d %s", getpid(), injected);
        return;
    }
    FILE *boot = fopen("/proc/sys/kernel/random/boot_id", "re");
    if (!boot || !fgets(clock->name, sizeof clock->name, boot))
        gethostname(clock->name, sizeof clock->name - 1);
    clock->name[strcspn(clock->name, "\n")] = '\0';
    if (boot) (void)fclose(boot);
}

rks_raw_anchor rks_node_clock_anchor(const rks_node_clock *clock)
{
    uint64_t now = rks_monotonic_ns();
    uint64_t shown = rks_node_time(clock, now);
    return (rks_raw_anchor){shown, rks_unix_ns() + (int64_t)(shown - now)};
}
