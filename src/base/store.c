#include "base/store.h"

#include "base/array.h"
#include "base/file.h"
#include "base/text.h"
#include <fcntl.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* A place is an address; or this bit, then the number of a file, then an offset in it. */
static const rks_place IN_FILE = UINT64_C(1) << 63;

/* Chunks go to several files in turn, since a file system lets one thread at a time write each. */
enum { FILES = 8, OFFSET_BITS = 60 };

enum { FIRST_SLAB = 2 << 20 /* a huge page */, LARGEST_SLAB = 64 << 20 };
enum { LEAST_SLAB = 256 << 10 };

struct file {
    int fd;
    uint64_t size; /* 0 until it is created */
};

struct rks_store {
    pthread_mutex_t lock;
    const rks_context *ctx;
    rks_reservation memory;
    RKS_ARRAY(rks_slab) slabs;
    uint64_t slab_bytes;
    uint64_t allowance; /* for further slabs */
    uint8_t *next;
    size_t room;
    const char *folder;
    char *name; /* of the files, for messages */
    struct file files[FILES];
    unsigned turn;
    uint64_t spilled;
};

rks_status rks_store_open(rks_context *ctx, uint64_t resident_bytes, rks_store **out,
                          rks_error *err)
{
    *out = NULL;
    rks_store *store = malloc(sizeof *store);
    if (!store) return rks_fail_memory(err);
    *store = (rks_store){.lock = PTHREAD_MUTEX_INITIALIZER,
                         .ctx = ctx,
                         .allowance = resident_bytes / RKS_PAGE * RKS_PAGE,
                         .folder = rks_tmp_folder(ctx)};
    store->name =
        rks_format("a temporary file in %s (choose the folder with --tmp)", store->folder);
    if (!store->name) {
        free(store);
        return rks_fail_memory(err);
    }
    *out = store;
    return RKS_OK;
}

void rks_store_close(rks_store *store)
{
    if (!store) return;
    for (size_t i = 0; i < store->slabs.count; i++)
        rks_return_pages(&store->memory, store->slabs.items[i]);
    for (const struct file *file = store->files; file < store->files + FILES; file++)
        if (file->size) close(file->fd);
    rks_reservation_release(&store->memory);
    pthread_mutex_destroy(&store->lock);
    free(store->slabs.items);
    free(store->name);
    free(store);
}

/* Slabs double, so that a small job touches little memory. None is added if the budget is spent. */
static rks_status add_slab(rks_store *store, uint64_t least, rks_error *err)
{
    least = rks_align(least, RKS_PAGE);
    uint64_t size = RKS_MIN(RKS_MAX(2 * store->slab_bytes, FIRST_SLAB), LARGEST_SLAB);
    size = RKS_MIN(RKS_MAX(size, least), store->allowance);
    if (!rks_array_reserve(&store->slabs, 1)) return rks_fail_memory(err);
    rks_slab slab = rks_reserve_pages(store->ctx, &store->memory,
                                      RKS_MAX(least, RKS_MIN(size, (uint64_t)LEAST_SLAB)), size);
    if (slab.size == 0) return RKS_OK;
    if (!slab.bytes)
        return rks_fail(err, RKS_ERR_MEMORY,
                        "out of memory; a lower --memory uses the disk instead");
    store->slabs.items[store->slabs.count++] = slab;
    store->slab_bytes += slab.size;
    store->allowance -= slab.size;
    store->next = slab.bytes;
    store->room = slab.size;
    return RKS_OK;
}

/* The name goes at once, so that no way of ending leaves the file behind. */
static rks_status create_file(const rks_store *store, struct file *file, rks_error *err)
{
    char *path = rks_format("%s/rankscope-XXXXXX", store->folder);
    if (!path) return rks_fail_memory(err);
    file->fd = mkostemp(path, O_CLOEXEC);
    rks_status st = file->fd < 0 ? rks_fail_errno(err, "cannot create %s", store->name) : RKS_OK;
    if (st == RKS_OK) unlink(path);
    free(path);
    return st;
}

static rks_status claim(rks_store *store, uint64_t size, rks_place *place, rks_error *err)
{
    uint64_t padded = rks_align(RKS_MAX(size, 1), 8);
    if (padded > store->room && padded <= store->allowance) RKS_TRY(add_slab(store, padded, err));
    if (padded <= store->room) {
        *place = (uintptr_t)store->next;
        store->next += padded;
        store->room -= padded;
        return RKS_OK;
    }
    uint64_t number = store->turn++ % FILES;
    struct file *file = &store->files[number];
    if (file->size == 0) RKS_TRY(create_file(store, file, err));
    *place = IN_FILE | number << OFFSET_BITS | file->size;
    file->size += RKS_MAX(size, 1);
    store->spilled += size;
    return RKS_OK;
}

static int fd_of(const rks_store *store, rks_place place)
{
    return store->files[(place >> OFFSET_BITS) % FILES].fd;
}

static uint64_t offset_of(rks_place place)
{
    return place & ((UINT64_C(1) << OFFSET_BITS) - 1);
}

rks_status rks_store_reserve(rks_store *store, uint64_t size, rks_place *place, rks_error *err)
{
    pthread_mutex_lock(&store->lock);
    rks_status st = claim(store, size, place, err);
    pthread_mutex_unlock(&store->lock);
    return st;
}

void *rks_store_address(const rks_store *store, rks_place place)
{
    (void)store;
    return place & IN_FILE ? NULL : (void *)(uintptr_t)place; // NOLINT(performance-no-int-to-ptr)
}

rks_status rks_store_write(rks_store *store, rks_place place, const void *bytes, size_t size,
                           rks_error *err)
{
    if (place & IN_FILE)
        return rks_file_write_at(fd_of(store, place), store->name, offset_of(place), bytes, size,
                                 err);
    void *address = rks_store_address(store, place);
    if (address && address != bytes && size) memcpy(address, bytes, size);
    return RKS_OK;
}

rks_status rks_store_put(rks_store *store, const void *bytes, size_t size, rks_place *place,
                         rks_error *err)
{
    RKS_TRY(rks_store_reserve(store, size, place, err));
    return rks_store_write(store, *place, bytes, size, err);
}

rks_status rks_store_view(const rks_store *store, rks_place place, size_t size, void *scratch,
                          const void **view, rks_error *err)
{
    *view = place & IN_FILE ? scratch : rks_store_address(store, place);
    if (!(place & IN_FILE)) return RKS_OK;
    return rks_file_read_at(fd_of(store, place), store->name, offset_of(place), scratch, size, err);
}

uint64_t rks_store_spilled(const rks_store *store)
{
    return store->spilled;
}
