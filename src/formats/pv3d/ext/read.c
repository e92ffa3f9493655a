#include "formats/pv3d/ext/read.h"

#include "base/file.h"
#include <fcntl.h>
#include <libdeflate.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

static rks_status read_roots(rks_ext_file *file, rks_error *err)
{
    rks_ext_values names = rks_ext_find(&file->directory, "layer.name");
    rks_ext_values time_shifts = rks_ext_find(&file->directory, "layer.time_shift");
    rks_ext_values row_shifts = rks_ext_find(&file->directory, "layer.row_shift");
    rks_ext_values offsets = rks_ext_find(&file->directory, "layer.offset");
    rks_ext_values sizes = rks_ext_find(&file->directory, "layer.size");
    while (names.type == RKS_EXT_TEXT && names.left > 0) {
        rks_ext_root root = {.time_shift = (unsigned)rks_ext_next(&time_shifts),
                             .row_shift = (unsigned)rks_ext_next(&row_shifts),
                             .offset = rks_ext_next(&offsets),
                             .size = rks_ext_next(&sizes)};
        size_t length;
        const char *name = rks_ext_next_text(&names, &length);
        memcpy(root.name, name, RKS_MIN(length, sizeof root.name - 1));
        if (!rks_array_push(&file->roots, root)) return rks_fail_memory(err);
    }
    return RKS_OK;
}

static rks_status read_directory(rks_ext_file *file, const rks_ext_footer *footer, rks_error *err)
{
    if (footer->checksum != libdeflate_crc32(0, footer, offsetof(rks_ext_footer, checksum)))
        return rks_ext_fail(file, err, "its footer fails its checksum");
    if (footer->version != RKS_EXT_VERSION)
        return rks_fail(err, RKS_ERR_FORMAT,
                        "%s has extensions of version %u; open it with a newer rankscope",
                        file->path, footer->version);
    file->start = footer->start;
    rks_ext_link link = {.offset = footer->directory,
                         .size = file->size - sizeof *footer - footer->directory};
    RKS_TRY(rks_ext_load(file, &link, &file->directory, err));
    if (!rks_ext_tile_is_sound(&file->directory))
        return rks_ext_fail(file, err, "its directory has a broken column");
    return read_roots(file, err);
}

rks_status rks_ext_open(const char *path, rks_ext_file **out, rks_error *err)
{
    int fd;
    *out = NULL;
    RKS_TRY(rks_file_open(path, &fd, NULL, err));
    rks_status status = rks_ext_open_descriptor(fd, path, out, err);
    close(fd);
    return status;
}

rks_status rks_ext_open_descriptor(int fd, const char *path, rks_ext_file **out, rks_error *err)
{
    *out = NULL;
    rks_ext_file *file = calloc(1, sizeof *file);
    if (!file) return rks_fail_memory(err);
    struct stat about;
    file->fd = fcntl(fd, F_DUPFD_CLOEXEC, 3);
    rks_status status = RKS_OK;
    if (file->fd < 0 || fstat(fd, &about) != 0)
        status = rks_fail_errno(err, "%s: cannot open", path);
    else if (!(file->path = strdup(path)))
        status = rks_fail_memory(err);
    else
        file->size = (uint64_t)about.st_size;
    rks_ext_footer footer = {0};
    if (status == RKS_OK && file->size >= sizeof footer)
        status = rks_file_read_at(file->fd, path, file->size - sizeof footer, &footer,
                                  sizeof footer, err);
    bool has_footer = memcmp(footer.magic, RKS_EXT_MAGIC, sizeof footer.magic) == 0;
    if (status == RKS_OK && has_footer) status = read_directory(file, &footer, err);
    if (status == RKS_OK && has_footer)
        *out = file;
    else
        rks_ext_close(file);
    return status;
}

void rks_ext_close(rks_ext_file *file)
{
    if (!file) return;
    if (file->fd >= 0) close(file->fd);
    rks_ext_tile_release(&file->directory);
    free(file->roots.items);
    free(file->path);
    free(file);
}

const rks_ext_root *rks_ext_root_of(const rks_ext_file *file, const char *name)
{
    for (size_t i = 0; i < file->roots.count; i++)
        if (strcmp(file->roots.items[i].name, name) == 0) return &file->roots.items[i];
    return NULL;
}

static bool lies_inside(const rks_ext_file *file, const rks_ext_link *link)
{
    uint64_t end = file->size - sizeof(rks_ext_footer);
    return link->offset >= file->start && link->offset <= end && link->size <= end - link->offset &&
           link->size >= RKS_EXT_TABLE_HEAD;
}

rks_status rks_ext_load(const rks_ext_file *file, const rks_ext_link *link, rks_ext_tile *tile,
                        rks_error *err)
{
    if (!lies_inside(file, link)) return rks_ext_fail(file, err, "a section lies outside it");
    return rks_ext_tile_load(tile, file->fd, file->path, link->offset, link->size, err);
}

typedef struct walk {
    const rks_ext_file *file;
    rks_ext_links *tiles;
    rks_ext_links tables;
    rks_ext_tile index;
    /* A level names no table twice, so a forged index cannot make more work than the file's size.
     */
    uint64_t bytes_left;
} walk;

static rks_status read_index_table(walk *at, rks_ext_link table, rks_error *err)
{
    enum { BEGIN, LENGTH, FIRST, COUNT, OFFSET, SIZE, BELOW, COLUMNS };
    static const char *const names[COLUMNS] = {"begin",  "length", "first", "count",
                                               "offset", "size",   "below"};
    RKS_TRY(rks_ext_load(at->file, &table, &at->index, err));
    rks_ext_values columns[COLUMNS];
    for (size_t i = 0; i < COLUMNS; i++)
        columns[i] = rks_ext_find(&at->index, names[i]);
    while (columns[SIZE].left > 0) {
        uint64_t entry[COLUMNS];
        for (size_t i = 0; i < COLUMNS; i++)
            entry[i] = rks_ext_next(&columns[i]);
        rks_ext_link link = {
            {entry[BEGIN], entry[LENGTH], (uint32_t)entry[FIRST], (uint32_t)entry[COUNT]},
            entry[OFFSET],
            entry[SIZE]};
        if (!lies_inside(at->file, &link) || link.size > at->bytes_left ||
            entry[FIRST] > UINT32_MAX || entry[COUNT] > UINT32_MAX - entry[FIRST] ||
            entry[LENGTH] > UINT64_MAX - entry[BEGIN])
            return rks_ext_fail(at->file, err, "an index has an impossible entry");
        at->bytes_left -= link.size;
        rks_ext_links *list = entry[BELOW] ? &at->tables : at->tiles;
        if (!rks_array_push(list, link)) return rks_fail_memory(err);
    }
    return RKS_OK;
}

rks_status rks_ext_list(const rks_ext_file *file, const rks_ext_root *root, rks_ext_links *links,
                        rks_error *err)
{
    if (!root) return RKS_OK;
    walk at = {.file = file, .tiles = links, .bytes_left = file->size};
    rks_status status =
        read_index_table(&at, (rks_ext_link){.offset = root->offset, .size = root->size}, err);
    for (size_t i = 0; status == RKS_OK && i < at.tables.count; i++)
        status = read_index_table(&at, at.tables.items[i], err);
    free(at.tables.items);
    rks_ext_tile_release(&at.index);
    return status;
}
