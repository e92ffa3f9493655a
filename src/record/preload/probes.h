/* Keeps our wrappers from a program that asks whether a function exists, if it does not. */
#ifndef RKS_RECORD_PRELOAD_PROBES_H
#define RKS_RECORD_PRELOAD_PROBES_H

#pragma GCC visibility push(hidden)

/* For start-up. It covers the objects that are loaded by then, on x86-64. */
void rks_clear_weak_references(void);

#pragma GCC visibility pop

#endif
