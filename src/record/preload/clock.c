#include "record/preload/clock.h"
#include <time.h>

enum { CALIBRATION_NS = 2000000, UNDISTURBED_TICKS = 1000 };

uint64_t rks_clock_rate;

static int64_t monotonic_origin;
static uint64_t first_ticks;
static uint64_t first_ns;

static int64_t monotonic_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * INT64_C(1000000000) + now.tv_nsec;
}

/* False if the thread was interrupted between the two readings. */
static bool read_both(uint64_t *ticks, uint64_t *ns)
{
    uint64_t before = rks_clock_ticks();
    *ns = (uint64_t)(monotonic_ns() - monotonic_origin);
    *ticks = rks_clock_ticks();
    return *ticks != before && *ticks - before < UNDISTURBED_TICKS;
}

void rks_clock_start(void)
{
    int64_t elapsed = rks_unix_ns() - rks_self.origin_ns;
    monotonic_origin = monotonic_ns() - (elapsed > 0 ? elapsed : 1);
    for (int attempt = 0; attempt < 8; attempt++)
        if (read_both(&first_ticks, &first_ns)) return;
    first_ns = 0;
}

int64_t rks_clock_origin(void)
{
    return monotonic_origin;
}

uint64_t rks_clock_read_system(void)
{
    uint64_t ticks;
    uint64_t ns;
    if (!read_both(&ticks, &ns)) return ns;
    if (first_ns && ns - first_ns > CALIBRATION_NS && ticks > first_ticks) {
        double rate = (double)(ns - first_ns) / (double)(ticks - first_ticks);
        uint64_t fixed =
            rate < 4 ? (uint64_t)(rate * (double)(UINT64_C(1) << RKS_CLOCK_RATE_BITS)) : 0;
        __atomic_store_n(&rks_clock_rate, fixed, __ATOMIC_RELAXED);
    }
    /* In this order, a signal handler in between finds the old anchor expired. */
    rks_this_thread.anchor_ns = ns;
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
    rks_this_thread.anchor_ticks = ticks;
    return ns;
}
