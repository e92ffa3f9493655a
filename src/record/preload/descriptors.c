#include "record/preload/descriptors.h"
#include "record/preload/names.h"
#include <errno.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

static rks_descriptor first_page[RKS_DESCRIPTOR_PAGE];
rks_descriptor *rks_descriptor_pages[RKS_DESCRIPTOR_PAGES] = {first_page};
rks_mapped_file rks_unrecorded;

static rks_descriptor *page_for(int fd)
{
    if ((unsigned)fd >= RKS_DESCRIPTOR_PAGE * RKS_DESCRIPTOR_PAGES) return NULL;
    rks_descriptor **place = &rks_descriptor_pages[fd / RKS_DESCRIPTOR_PAGE];
    rks_descriptor *page = RKS_LOAD(place);
    if (page) return page;
    int saved = errno;
    void *fresh =
        mmap(NULL, sizeof first_page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (fresh != MAP_FAILED && !RKS_SWAP(place, &page, fresh)) munmap(fresh, sizeof first_page);
    errno = saved;
    return RKS_LOAD(place);
}

static void store_entry(int fd, rks_layer layer, rks_mapped_file *entry)
{
    rks_descriptor *page = page_for(fd);
    if (page) RKS_PUBLISH(&page[fd % RKS_DESCRIPTOR_PAGE].files[layer == RKS_LAYER_STDIO], entry);
}

void rks_descriptor_set(int fd, rks_layer layer, rks_mapped_file *file)
{
    store_entry(fd, layer, file ? file : &rks_unrecorded);
}

void rks_descriptor_forget(int fd, rks_layer layer)
{
    if (rks_descriptor_entry(fd, layer)) store_entry(fd, layer, NULL);
}

void rks_descriptors_forget(unsigned first, unsigned last)
{
    for (unsigned fd = first; fd <= last && fd < RKS_DESCRIPTOR_PAGE * RKS_DESCRIPTOR_PAGES; fd++) {
        if (RKS_LOAD(&rks_descriptor_pages[fd / RKS_DESCRIPTOR_PAGE])) {
            rks_descriptor_forget((int)fd, RKS_LAYER_POSIX);
            rks_descriptor_forget((int)fd, RKS_LAYER_STDIO);
        } else {
            fd |= RKS_DESCRIPTOR_PAGE - 1;
        }
    }
}

rks_mapped_file *rks_descriptor_closing(int fd, rks_layer layer)
{
    if (!rks_recording()) return NULL;
    rks_mapped_file *file = rks_descriptor_peek(fd, layer);
    if (file && rks_store_of(file) != RKS_LOAD(&rks_current_store)) file = NULL;
    /* Writing may have brought more components of the layout into being. */
    if (file && file->on_lustre && file->flows[RKS_WAY_WRITE]) rks_learn_layout(file, fd);
    rks_descriptor_forget(fd, RKS_LAYER_POSIX);
    rks_descriptor_forget(fd, RKS_LAYER_STDIO);
    return file;
}

rks_mapped_file *rks_descriptor_adopt(int fd, rks_layer layer)
{
    static const char *const standard[] = {"<STDIN>", "<STDOUT>", "<STDERR>"};
    int saved = errno;
    long position = syscall(SYS_lseek, fd, 0L, SEEK_CUR);
    bool closed = position < 0 && errno == EBADF;
    errno = saved;
    if (closed) return NULL;

    const rks_mapped_file *known = rks_descriptor_peek(fd, layer);
    if (!known && layer == RKS_LAYER_POSIX) known = rks_descriptor_peek(fd, RKS_LAYER_STDIO);
    if (known && layer == RKS_LAYER_POSIX && rks_name_of(known)[0] != '/') known = NULL;
    rks_mapped_file *file = NULL;
    if (known)
        file = rks_store_file(layer, rks_name_of(known), known->name_length);
    else if (layer == RKS_LAYER_STDIO && fd <= STDERR_FILENO)
        file = rks_store_file(layer, standard[fd], strlen(standard[fd]));
    else if (position >= 0) /* not a pipe, socket or terminal */
        file = rks_file_behind(layer, fd);

    if (file && rks_name_of(file)[0] == '/') {
        if (position >= 0) file->position = (uint64_t)position;
        rks_learn_placement(file, fd);
    }
    rks_descriptor_set(fd, layer, file);
    return file;
}
