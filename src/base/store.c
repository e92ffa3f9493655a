#include "base/store.h"

#include "base/array.h"
#include "base/file.h"
#include "base/pages.h"
#include "base/text.h"
#include <fcntl.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* A place is an address, or a file offset with this bit set. */
static const rks_place IN_FILE = UINT64_C(1) << 63;

enum { FIRST_SLAB = 2 << 20 /* a huge page */, LARGEST_SLAB = 64 << 20, PAGE = 4096 };

struct slab {
    uint8_t *bytes;
    size_t size;
};

struct rks_store {
    pthread_mutex_t lock;
    RKS_ARRAY(struct slab) slabs;
    uint64_t slab_bytes;
    uint64_t allowance; /* for further slabs */
    uint8_t *next;
    size_t room;
    const char *folder;
    char *name; /* of the file, for messages */
    int fd;
    uint64_t file_size;
};

rks_status rks_store_open(rks_context *ctx, uint64_t resident_bytes, rks_store **out,
                          rks_error *err)
{
    *out = NULL;
    rks_store *store = malloc(sizeof *store);
    if (!store) return rks_fail_memory(err);
    *store = (rks_store){.lock = PTHREAD_MUTEX_INITIALIZER,
                         .allowance = resident_bytes / PAGE * PAGE,
                         .folder = rks_tmp_folder(ctx),
                         .fd = -1};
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
        rks_pages_release(store->slabs.items[i].bytes, store->slabs.items[i].size);
    if (store->fd >= 0) close(store->fd);
    pthread_mutex_destroy(&store->lock);
    free(store->slabs.items);
    free(store->name);
    free(store);
}

/* Slabs double, so that a small job touches little memory. */
static rks_status add_slab(rks_store *store, uint64_t least, rks_error *err)
{
    uint64_t size = RKS_MIN(RKS_MAX(2 * store->slab_bytes, FIRST_SLAB), LARGEST_SLAB);
    size = RKS_MIN(RKS_MAX(size, rks_align(least, PAGE)), store->allowance);
    if (!rks_array_reserve(&store->slabs, 1)) return rks_fail_memory(err);
    uint8_t *bytes = rks_pages_alloc(size);
    if (!bytes)
        return rks_fail(err, RKS_ERR_MEMORY,
                        "out of memory; a lower --memory uses the disk instead");
    store->slabs.items[store->slabs.count++] = (struct slab){bytes, size};
    store->slab_bytes += size;
    store->allowance -= size;
    store->next = bytes;
    store->room = size;
    return RKS_OK;
}

/* The name goes at once, so that no way of ending leaves the file behind. */
static rks_status create_file(rks_store *store, rks_error *err)
{
    char *path = rks_format("%s/rankscope-XXXXXX", store->folder);
    if (!path) return rks_fail_memory(err);
    store->fd = mkostemp(path, O_CLOEXEC);
    rks_status st = store->fd < 0 ? rks_fail_errno(err, "cannot create %s", store->name) : RKS_OK;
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
    if (store->fd < 0) RKS_TRY(create_file(store, err));
    *place = IN_FILE | store->file_size;
    store->file_size += size;
    return RKS_OK;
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
        return rks_file_write_at(store->fd, store->name, place - IN_FILE, bytes, size, err);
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
    return rks_file_read_at(store->fd, store->name, place - IN_FILE, scratch, size, err);
}

uint64_t rks_store_spilled(const rks_store *store)
{
    return store->file_size;
}
