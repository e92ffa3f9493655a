#include "record/mpiio_hooks.h"
#include "record/preload/clock.h"
#include "record/preload/count.h"
#include "record/preload/names.h"
#include <fcntl.h>

static void note(uint32_t flags)
{
    uint32_t all = __atomic_or_fetch(&rks_self.mpiio, flags, __ATOMIC_RELAXED);
    rks_mapped_header *store = RKS_LOAD(&rks_live.store);
    if (store) RKS_PUBLISH(&store->mpiio, all);
}

static uint64_t now(void)
{
    return rks_begin();
}

static rks_mapped_file *opened(const char *path, int mode, bool collective, bool hinted,
                               uint64_t start)
{
    rks_call call = {start, rks_now()};
    rks_mapped_file *file = rks_file_at(RKS_LAYER_MPIIO, AT_FDCWD, rks_without_driver(path));
    if (rks_is_outside(file)) return NULL;
    rks_count_open(file, (uint32_t)mode, call);
    if (collective) rks_count_only(file, RKS_RARE_COLLECTIVE_OPENS);
    if (hinted) rks_count_only(file, RKS_RARE_HINTS);
    return file;
}

static void closed(rks_mapped_file *file, uint64_t start)
{
    rks_count_close(file, (rks_call){start, rks_now()});
}

static void synced(rks_mapped_file *file, uint64_t start)
{
    rks_count_sync(file, RKS_RARE_SYNCS, (rks_call){start, rks_now()});
}

static void viewed(rks_mapped_file *file, bool hinted, uint64_t start)
{
    rks_count_meta(file, RKS_RARE_VIEWS, (rks_call){start, rks_now()});
    if (hinted) rks_count_only(file, RKS_RARE_HINTS);
}

static void moved(rks_mapped_file *file, rks_way way, rks_rare kind, int64_t offset, uint64_t size,
                  uint64_t start)
{
    rks_count_transfer(file, way, offset, size, 0, (rks_call){start, rks_now()});
    if (kind != RKS_RARE_NONE) rks_count_only(file, (rks_rare)(kind + way));
}

static void lost(rks_mapped_file *file)
{
    rks_store_note_loss(file->layer, RKS_LOSS_SPACE);
}

static bool tracing(void)
{
    return rks_config_enables(&rks_self.config, RKS_MODULE_DXT_MPIIO);
}

const rks_mpiio_hooks rks_mpiio_hooks_1 = {note,   now,   opened, closed, synced,
                                           viewed, moved, lost,   tracing};
