/* What the programs with planted I/O causes share.
 *
 * A planted habit repeats until a fixed time has passed, so it dominates the run on any storage and
 * under any load. Its cured twin does a few rounds of the same work in the right way. */
#ifndef RKS_TESTS_IO_HABIT_H
#define RKS_TESTS_IO_HABIT_H

#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum { PAGE = 4096, MIB = 1 << 20, CURED_ROUNDS = 200 };
static const double PLANTED_SECONDS = 0.25;

typedef struct habit {
    const char *name;
    void (*run)(bool cured);
} habit;

static inline double now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + (double)time.tv_nsec * 1e-9;
}

static inline void compute(double seconds)
{
    nanosleep(
        &(struct timespec){(time_t)seconds, (long)((seconds - (double)(time_t)seconds) * 1e9)},
        NULL);
}

/* For `for (long i = 0; goes_on(i, start, cured); i++)`. */
static inline bool goes_on(long round, double start, bool cured)
{
    return round < (cured ? CURED_ROUNDS : 20) || (!cured && now() - start < PLANTED_SECONDS);
}

static inline long checked(long result)
{
    if (result >= 0) return result;
    perror("a call failed");
    exit(1);
}

/* The arguments are a habit's name and, for its twin, "cured". */
static inline int run_habit(const habit *habits, int argc, char **argv)
{
    for (; habits->name && argc > 1; habits++) {
        if (strcmp(habits->name, argv[1]) != 0) continue;
        habits->run(argc > 2);
        return 0;
    }
    return 2;
}

#endif
