/* What this process may use of the machine: its affinity, its control group, its disks. */
#ifndef RKS_BASE_MACHINE_H
#define RKS_BASE_MACHINE_H

#include <rankscope/core.h>

/* `root` stands before /proc and /sys; it is "" but in tests. */
unsigned rks_machine_cores(const char *root);
uint64_t rks_machine_memory(const char *root);

/* A folder that we may write to and that is not a RAM disk, if there is one. */
const char *rks_machine_spill_folder(void);

#endif
