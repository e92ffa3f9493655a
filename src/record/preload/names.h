/* From the path in a call to the record of a file. */
#ifndef RKS_RECORD_PRELOAD_NAMES_H
#define RKS_RECORD_PRELOAD_NAMES_H

#include "record/preload/count.h"

#pragma GCC visibility push(hidden)

void rks_names_start(void);
/* From now on the working folder is asked of the system each time. */
void rks_names_distrust_working_folder(void);

/* These give a stand-in for what is not recorded, and never NULL. `folder` is a descriptor or
 * AT_FDCWD. */
rks_mapped_file *rks_file_named(rks_layer layer, const char *name, size_t length);
rks_mapped_file *rks_file_at(rks_layer layer, int folder, const char *path);
/* The POSIX record of the folder that holds a name, or would hold it. */
rks_mapped_file *rks_folder_above(int folder, const char *path);
/* Asks the system for the name of a descriptor that we did not see opened. */
rks_mapped_file *rks_file_behind(rks_layer layer, int fd);
/* Notes that the process has an io_uring, if the descriptor is one. */
void rks_note_if_ring(int fd);
/* Named FILE:DATASET. `*file_name_length` is that of the first part. */
rks_mapped_file *rks_dataset_in(const char *path, const char *dataset, uint32_t *file_name_length);

/* MPI-IO takes names such as "lustre:/scratch/out". */
static inline const char *rks_without_driver(const char *path)
{
    size_t driver = strcspn(path, ":/");
    return driver > 1 && path[driver] == ':' ? path + driver + 1 : path;
}

/* Counts a call that failed against the folder above its path. errno must be that of the call. */
void rks_count_failure(rks_supplement_call kind, int folder, const char *path, rks_call call);

/* Learns the alignment of an open file, and its layout if it is on Lustre. */
void rks_learn_placement(rks_mapped_file *file, int fd);
void rks_learn_layout(rks_mapped_file *file, int fd);

#pragma GCC visibility pop

#endif
