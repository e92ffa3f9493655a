/* Which record each descriptor stands for, as a descriptor (POSIX) and under a stream (STDIO). */
#ifndef RKS_RECORD_PRELOAD_DESCRIPTORS_H
#define RKS_RECORD_PRELOAD_DESCRIPTORS_H

#include "record/preload/store.h"

#pragma GCC visibility push(hidden)

enum { RKS_DESCRIPTOR_PAGE = 4096, RKS_DESCRIPTOR_PAGES = 256 };

/* Each is NULL while unknown, a record, or &rks_unrecorded. */
typedef struct rks_descriptor {
    rks_mapped_file *files[2];
} rks_descriptor;

extern rks_descriptor *rks_descriptor_pages[RKS_DESCRIPTOR_PAGES];
extern rks_mapped_file rks_unrecorded;

static inline rks_mapped_file *rks_descriptor_entry(int fd, rks_layer layer)
{
    if ((unsigned)fd >= RKS_DESCRIPTOR_PAGE * RKS_DESCRIPTOR_PAGES) return &rks_unrecorded;
    rks_descriptor *page = RKS_LOAD(&rks_descriptor_pages[fd / RKS_DESCRIPTOR_PAGE]);
    return page ? RKS_LOAD(&page[fd % RKS_DESCRIPTOR_PAGE].files[layer == RKS_LAYER_STDIO]) : NULL;
}

/* The record if one is known, which after a fork may be the parent's. */
static inline rks_mapped_file *rks_descriptor_peek(int fd, rks_layer layer)
{
    rks_mapped_file *file = rks_descriptor_entry(fd, layer);
    return file == &rks_unrecorded ? NULL : file;
}

/* Takes over a descriptor from the parent process, an earlier program or libc's insides. */
rks_mapped_file *rks_descriptor_adopt(int fd, rks_layer layer);

/* This process's record for a descriptor, or NULL if calls on it are not recorded. */
static inline rks_mapped_file *rks_descriptor_file(int fd, rks_layer layer)
{
    rks_mapped_file *file = rks_descriptor_entry(fd, layer);
    if (file == &rks_unrecorded || !rks_recording()) return NULL;
    if (RKS_LIKELY(file && rks_store_of(file) == RKS_LOAD(&rks_current_store))) return file;
    return rks_descriptor_adopt(fd, layer);
}

/* A NULL `file` means that it is not recorded. */
void rks_descriptor_set(int fd, rks_layer layer, rks_mapped_file *file);
void rks_descriptor_forget(int fd, rks_layer layer);
void rks_descriptors_forget(unsigned first, unsigned last);
/* Forgets a descriptor that is about to be closed, and returns the record to count that against. */
rks_mapped_file *rks_descriptor_closing(int fd, rks_layer layer);

#pragma GCC visibility pop

#endif
