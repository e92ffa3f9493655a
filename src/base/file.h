/* Reading and writing ordinary files by offset. */
#ifndef RKS_BASE_FILE_H
#define RKS_BASE_FILE_H

#include "base/error.h"

/* Opens a regular file for reading. It never blocks on a pipe or device. */
rks_status rks_file_open(const char *path, int *fd, uint64_t *size, rks_error *err);

/* All `size` bytes or a failure. `name` is for the message. */
rks_status rks_file_read_at(int fd, const char *name, uint64_t offset, void *bytes, size_t size,
                            rks_error *err);
rks_status rks_file_write_at(int fd, const char *name, uint64_t offset, const void *bytes,
                             size_t size, rks_error *err);

/* A whole file of at most `limit` bytes, with a NUL after it. The caller frees `*bytes`. */
rks_status rks_file_load(const char *path, uint64_t limit, char **bytes, size_t *size,
                         rks_error *err);

typedef rks_status rks_file_fn(void *user, const char *path, rks_error *err);
/* Visits what a folder holds, in no order, but not hidden names and not what lies deeper. A folder
 * that cannot be listed holds nothing. */
rks_status rks_folder_each_file(const char *folder, rks_file_fn *visit, void *user, rks_error *err);

bool rks_is_folder(const char *path);
/* Creates a folder and its missing parents. */
rks_status rks_folder_create(const char *path, unsigned mode, rks_error *err);
/* Removes a folder that we made, and all in it. Links are not followed. */
void rks_folder_remove(const char *path);

#endif
