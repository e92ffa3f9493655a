/* Wrappers of HDF5's files (H5F) and datasets (H5D), which count as Darshan does. */
#include "record/preload/clock.h"
#include "record/preload/hdf5_library.h"
#include "record/preload/names.h"
#include "record/preload/wrap.h"
#include <errno.h>
#include <fcntl.h>

/* HDF5's constants. */
enum {
    DEFAULT_LIST = 0,
    LAST_SPECIAL_SPACE = 2, /* H5S_ALL, H5S_BLOCK and H5S_PLIST */
    KIND_DATASET = 5,
    SELECTED_POINTS = 1,
    SELECTED_HYPERSLABS = 2,
    LAYOUT_CHUNKED = 2,
    TRANSFER_COLLECTIVE = 1,
    MOST_DIMENSIONS = 32,
};

enum { PLACES = 1 << 16, PROBES = 16 };

typedef struct open_object {
    rks_hid id;
    const rks_hdf5 *library;
    rks_mapped_file *file;
} open_object;

static void *table;

static open_object *first_place(rks_hid id)
{
    open_object *places = rks_table(&table, (PLACES + PROBES) * sizeof *places);
    /* Ids count upwards, beneath their kind. */
    return places ? &places[((uint64_t)id * 2 + ((uint64_t)id >> 58)) % PLACES] : NULL;
}

/* An id can be released without a close, as h5py does. Its place is taken when one is needed. */
static void remember(const rks_hdf5 *library, rks_hid id, rks_mapped_file *file)
{
    open_object *place = first_place(id);
    for (int i = 0; place && i < PROBES; i++, place++) {
        rks_hid held = RKS_LOAD(&place->id);
        bool ours = place->library == library;
        if (held && !(ours && (held == id || library->H5Iis_valid(held) <= 0))) continue;
        if (!RKS_SWAP(&place->id, &held, id)) continue;
        place->library = library;
        place->file = file;
        return;
    }
    if (rks_is_own(file)) rks_store_note_loss(file->layer, RKS_LOSS_SPACE);
}

static open_object *place_of(const rks_hdf5 *library, rks_hid id)
{
    open_object *place = first_place(id);
    for (int i = 0; place && i < PROBES; i++, place++)
        if (RKS_LOAD(&place->id) == id && place->library == library) return place;
    return NULL;
}

static rks_mapped_dataset_facts facts_of(const rks_hdf5 *library, rks_hid dataset)
{
    rks_mapped_dataset_facts facts = {0};
    rks_hid type = library->H5Dget_type(dataset);
    rks_hid space = library->H5Dget_space(dataset);
    rks_hid creation = library->H5Dget_create_plist(dataset);
    if (type >= 0) {
        facts.type_size = (int64_t)library->H5Tget_size(type);
        library->H5Tclose(type);
    }
    if (space >= 0) {
        facts.dimensions = library->H5Sget_simple_extent_ndims(space);
        facts.points = library->H5Sget_simple_extent_npoints(space);
        library->H5Sclose(space);
    }
    if (creation < 0) return facts;
    uint64_t chunk[RKS_MAPPED_DIMENSIONS] = {0};
    int count = library->H5Pget_layout(creation) == LAYOUT_CHUNKED
                    ? library->H5Pget_chunk(creation, RKS_MAPPED_DIMENSIONS, chunk)
                    : 0;
    if (count > RKS_MAPPED_DIMENSIONS) count = RKS_MAPPED_DIMENSIONS;
    for (int i = 0; i < count; i++)
        facts.chunk[i] = (int64_t)chunk[count - 1 - i];
    library->H5Pclose(creation);
    return facts;
}

/* This process's own record. A forked worker goes on with the objects that its parent opened. */
static rks_mapped_file *record_of(const rks_hdf5 *library, rks_hid id)
{
    open_object *place = place_of(library, id);
    rks_mapped_file *file = place ? place->file : NULL;
    if (!file || rks_is_outside(file)) return NULL;
    if (rks_is_own(file)) return file;
    const char *name = rks_name_of(file);
    place->file = file = rks_store_file(file->layer, name, file->name_length);
    if (file->layer == RKS_LAYER_H5D) {
        rks_mapped_dataset_facts facts = facts_of(library, id);
        const char *colon = strstr(name, ":/");
        facts.file_name_length = colon ? (uint32_t)(colon - name) : 0;
        rks_note_dataset(file, &facts);
    }
    return rks_is_own(file) ? file : NULL;
}

static bool uses_mpiio(const rks_hdf5 *library, rks_hid access)
{
    if (access == DEFAULT_LIST || !library->H5Pget_dxpl_mpio) return false;
    rks_hid driver = library->H5Pget_driver(access);
    if (library->mpio_driver) return driver == *library->mpio_driver;
    return library->H5FD_mpio_init && driver == library->H5FD_mpio_init();
}

static void file_opened(const rks_hdf5 *library, rks_hid id, const char *path, rks_hid access,
                        rks_call call)
{
    rks_mapped_file *file = rks_file_at(RKS_LAYER_H5F, AT_FDCWD, rks_without_driver(path));
    rks_count_open(file, uses_mpiio(library, access), call);
    remember(library, id, file);
}

static void file_flushed(const rks_hdf5 *library, rks_hid id, rks_call call)
{
    rks_mapped_file *file = record_of(library, id);
    if (!file || file->layer != RKS_LAYER_H5F) {
        char *path = rks_scratch_take();
        bool named = path && library->H5Fget_name(id, path, RKS_SCRATCH_SIZE) > 0;
        file = named ? rks_file_at(RKS_LAYER_H5F, AT_FDCWD, rks_without_driver(path)) : NULL;
        rks_scratch_return(path);
    }
    if (file) rks_count_meta(file, RKS_RARE_SYNCS, call);
}

static void dataset_opened(const rks_hdf5 *library, rks_hid id, bool deprecated, rks_call call)
{
    if (library->H5Iget_type(id) != KIND_DATASET) return;
    char *path = rks_scratch_take();
    char *name = rks_scratch_take();
    if (path && name && library->H5Fget_name(id, path, RKS_SCRATCH_SIZE) > 0 &&
        library->H5Iget_name(id, name, RKS_SCRATCH_SIZE) > 0) {
        rks_mapped_dataset_facts facts = facts_of(library, id);
        facts.deprecated_call = deprecated;
        rks_mapped_file *file =
            rks_dataset_in(rks_without_driver(path), name, &facts.file_name_length);
        rks_count_open(file, 0, call);
        rks_note_dataset(file, &facts);
        remember(library, id, file);
    }
    rks_scratch_return(name);
    rks_scratch_return(path);
}

static void dataset_flushed(const rks_hdf5 *library, rks_hid id, rks_call call)
{
    rks_mapped_file *file = record_of(library, id);
    if (file) rks_count_meta(file, RKS_RARE_SYNCS, call);
}

static void closed(const rks_hdf5 *library, rks_hid id, rks_call call)
{
    rks_mapped_file *file = record_of(library, id);
    if (file) rks_count_close(file, call);
    open_object *place = place_of(library, id);
    /* It stays open while the program holds another reference. */
    if (place && library->H5Iis_valid(id) <= 0) RKS_PUBLISH(&place->id, 0);
}

/* Darshan lists the first five dimensions backwards, so a plane has the last two places. */
static void describe_hyperslab(const rks_hdf5 *library, rks_hid space, rks_mapped_access *access)
{
    uint64_t starts[MOST_DIMENSIONS] = {0};
    uint64_t strides[MOST_DIMENSIONS] = {0};
    uint64_t counts[MOST_DIMENSIONS] = {0};
    uint64_t blocks[MOST_DIMENSIONS] = {0};
    library->H5Sget_regular_hyperslab(space, starts, strides, counts, blocks);
    for (int i = 0; i < RKS_MAPPED_DIMENSIONS; i++) {
        int from = RKS_MAPPED_DIMENSIONS - 1 - i;
        access->lengths[i] = (int64_t)(counts[from] * blocks[from]);
        access->strides[i] = (int64_t)strides[from];
    }
}

static void transferred(const rks_hdf5 *library, rks_hid id, rks_way way, rks_hid space,
                        rks_hid transfer, rks_call call)
{
    rks_mapped_file *file = record_of(library, id);
    if (!file || file->layer != RKS_LAYER_H5D || !file->extra) return;
    const rks_mapped_dataset *dataset = rks_block(file->extra);
    rks_mapped_access access = {0};
    int64_t points = dataset->facts.points;
    if (space > LAST_SPECIAL_SPACE) {
        points = library->H5Sget_select_npoints(space);
        int selection = library->H5Sget_select_type(space);
        bool regular =
            selection == SELECTED_HYPERSLABS && library->H5Sis_regular_hyperslab(space) > 0;
        if (regular) describe_hyperslab(library, space, &access);
        if (selection == SELECTED_POINTS) rks_count_only(file, RKS_RARE_POINT_SELECTIONS);
        if (selection == SELECTED_HYPERSLABS)
            rks_count_only(file,
                           regular ? RKS_RARE_REGULAR_SELECTIONS : RKS_RARE_IRREGULAR_SELECTIONS);
    }
    access.size = points * dataset->facts.type_size;
    int mode = 0;
    if (transfer != DEFAULT_LIST && library->H5Pget_dxpl_mpio)
        library->H5Pget_dxpl_mpio(transfer, &mode);
    rks_count_dataset_access(file, way, &access, mode == TRANSFER_COLLECTIVE, call);
}

/* `after` may use `library`, `result` and `call`. */
#define WRAPS(type, name, parameters, arguments, after)                                            \
    RKS_STAND_IN(type, name, parameters)                                                           \
    {                                                                                              \
        const rks_hdf5 *library = rks_hdf5_for(__builtin_return_address(0));                       \
        if (!library->name) return -1;                                                             \
        uint64_t start = library->recordable ? rks_begin() : 0;                                    \
        type result = library->name arguments;                                                     \
        if (!start || result < 0) return result;                                                   \
        rks_call call = {start, rks_now()};                                                        \
        int saved = errno;                                                                         \
        after;                                                                                     \
        errno = saved;                                                                             \
        return result;                                                                             \
    }

#define OPENS_DATASET(name, parameters, arguments, deprecated)                                     \
    WRAPS(rks_hid, name, parameters, arguments, dataset_opened(library, result, deprecated, call))
#define TRANSFERS(name, way)                                                                       \
    WRAPS(                                                                                         \
        int, name,                                                                                 \
        (rks_hid id, rks_hid type, rks_hid memory, rks_hid space, rks_hid transfer, void *items),  \
        (id, type, memory, space, transfer, items),                                                \
        transferred(library, id, way, space, transfer, call))

WRAPS(rks_hid, H5Fcreate, (const char *path, unsigned flags, rks_hid creation, rks_hid access),
      (path, flags, creation, access), file_opened(library, result, path, access, call))
WRAPS(rks_hid, H5Fopen, (const char *path, unsigned flags, rks_hid access), (path, flags, access),
      file_opened(library, result, path, access, call))
WRAPS(int, H5Fflush, (rks_hid id, int scope), (id, scope), file_flushed(library, id, call))
WRAPS(int, H5Fclose, (rks_hid id), (id), closed(library, id, call))
WRAPS(int, H5Dflush, (rks_hid id), (id), dataset_flushed(library, id, call))
WRAPS(int, H5Dclose, (rks_hid id), (id), closed(library, id, call))
WRAPS(int, H5Oclose, (rks_hid id), (id), closed(library, id, call))

OPENS_DATASET(H5Dcreate1,
              (rks_hid at, const char *name, rks_hid type, rks_hid space, rks_hid creation),
              (at, name, type, space, creation), true)
OPENS_DATASET(H5Dcreate2,
              (rks_hid at, const char *name, rks_hid type, rks_hid space, rks_hid link,
               rks_hid creation, rks_hid access),
              (at, name, type, space, link, creation, access), false)
OPENS_DATASET(H5Dopen1, (rks_hid at, const char *name), (at, name), true)
OPENS_DATASET(H5Dopen2, (rks_hid at, const char *name, rks_hid access), (at, name, access), false)
OPENS_DATASET(H5Oopen, (rks_hid at, const char *name, rks_hid access), (at, name, access), false)
OPENS_DATASET(H5Oopen_by_addr, (rks_hid at, uint64_t address), (at, address), false)
OPENS_DATASET(H5Oopen_by_idx,
              (rks_hid at, const char *group, int index, int order, uint64_t place, rks_hid access),
              (at, group, index, order, place, access), false)
OPENS_DATASET(H5Oopen_by_token, (rks_hid at, rks_hdf5_token token), (at, token), false)

TRANSFERS(H5Dread, RKS_WAY_READ)
TRANSFERS(H5Dwrite, RKS_WAY_WRITE)
