/* Work that takes the same time however many ranks share a core. */
#ifndef SPEND_H
#define SPEND_H

#include <time.h>

#define FUNCTION __attribute__((noinline))

static inline __attribute__((always_inline)) void spend(long milliseconds)
{
    struct timespec left = {milliseconds / 1000, milliseconds % 1000 * 1000000};
    while (nanosleep(&left, &left) != 0)
        continue;
}

#endif
