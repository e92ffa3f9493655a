/* Makes our own allocations and writes fail. The linker routes them here with --wrap. */
#ifndef RKS_TESTS_INJECT_H
#define RKS_TESTS_INJECT_H

#include <stdbool.h>

typedef enum fault {
    FAULT_NONE,
    FAULT_ALLOCATION,     /* one fails */
    FAULT_ALLOCATIONS_ON, /* one fails, and all after it */
    FAULT_WRITE,
    FAULT_KILL, /* SIGKILL in place of a write */
} fault;

/* Arms the fault for the call with this number, from 1. */
void inject(fault kind, long call);
/* Disarms it, and returns how many calls of its kind there were. */
long inject_stop(void);

#endif
