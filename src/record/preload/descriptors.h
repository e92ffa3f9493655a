/* Which record each descriptor stands for, as a descriptor (POSIX) and under a stream (STDIO). */
#ifndef RKS_RECORD_PRELOAD_DESCRIPTORS_H
#define RKS_RECORD_PRELOAD_DESCRIPTORS_H

#include "record/preload/count.h"

#pragma GCC visibility push(hidden)

enum {
    RKS_DESCRIPTOR_PAGE = 4096,
    RKS_DESCRIPTOR_PAGES = 256,
    RKS_DESCRIPTOR_LIMIT = RKS_DESCRIPTOR_PAGE * RKS_DESCRIPTOR_PAGES
};

/* Each is NULL while unknown, a record, or a stand-in. */
typedef struct rks_descriptor {
    rks_mapped_file *files[2];
} rks_descriptor;

extern void *rks_descriptor_pages[RKS_DESCRIPTOR_PAGES];

/* After a fork this may be the parent's record. */
static inline rks_mapped_file *rks_descriptor_entry(int fd, rks_layer layer)
{
    if ((unsigned)fd >= RKS_DESCRIPTOR_LIMIT) return NULL;
    rks_descriptor *page = RKS_LOAD(&rks_descriptor_pages[fd / RKS_DESCRIPTOR_PAGE]);
    return page ? RKS_LOAD(&page[fd % RKS_DESCRIPTOR_PAGE].files[layer == RKS_LAYER_STDIO]) : NULL;
}

/* The same, but NULL for a stand-in. */
static inline rks_mapped_file *rks_descriptor_peek(int fd, rks_layer layer)
{
    rks_mapped_file *file = rks_descriptor_entry(fd, layer);
    return file && !rks_is_outside(file) ? file : NULL;
}

/* Takes over a descriptor from the parent process, an earlier program or libc's insides. */
rks_mapped_file *rks_descriptor_adopt(int fd, rks_layer layer);

/* This process's record or stand-in for a descriptor. NULL if that is not open, or if nothing is
 * being recorded. */
static inline rks_mapped_file *rks_descriptor_file(int fd, rks_layer layer)
{
    if (!rks_recording()) return NULL;
    rks_mapped_file *file = rks_descriptor_entry(fd, layer);
    if (RKS_LIKELY(file && (rks_is_own(file) || rks_is_outside(file)))) return file;
    return rks_descriptor_adopt(fd, layer);
}

/* Gives a new descriptor its record, and counts the open. A NULL `path` is asked of the system.
 * `flags` and `mode` are as for open(). */
void rks_descriptor_opened(int fd, rks_layer layer, int folder, const char *path, int flags,
                           uint32_t mode, rks_call call);

void rks_descriptor_set(int fd, rks_layer layer, rks_mapped_file *file);
/* Both forget in both layers. */
void rks_descriptor_forget(int fd);
void rks_descriptors_forget(unsigned first, unsigned last);
/* Forgets a descriptor that is about to be closed, and returns what to count that against. */
rks_mapped_file *rks_descriptor_closing(int fd, rks_layer layer);

#pragma GCC visibility pop

#endif
