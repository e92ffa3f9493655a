/* From the path in a call to the record of a file. */
#ifndef RKS_RECORD_PRELOAD_NAMES_H
#define RKS_RECORD_PRELOAD_NAMES_H

#include "record/preload/store.h"

#pragma GCC visibility push(hidden)

void rks_names_start(void);
/* `folder` is a descriptor or AT_FDCWD. NULL if the file is not recorded. */
rks_mapped_file *rks_file_at(rks_layer layer, int folder, const char *path);
/* Asks the system for the name of a descriptor that we did not see opened. */
rks_mapped_file *rks_file_behind(rks_layer layer, int fd);

/* Learns the alignment of an open file, and its layout if it is on Lustre. */
void rks_learn_placement(rks_mapped_file *file, int fd);
void rks_learn_layout(rks_mapped_file *file, int fd);

#pragma GCC visibility pop

#endif
