#include "record/preload/descriptors.h"
#include "record/preload/names.h"
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

static rks_descriptor first_page[RKS_DESCRIPTOR_PAGE];
void *rks_descriptor_pages[RKS_DESCRIPTOR_PAGES] = {first_page};

void rks_descriptor_set(int fd, rks_layer layer, rks_mapped_file *file)
{
    if ((unsigned)fd >= RKS_DESCRIPTOR_LIMIT) return;
    rks_descriptor *page =
        rks_table(&rks_descriptor_pages[fd / RKS_DESCRIPTOR_PAGE], sizeof first_page);
    if (page) RKS_PUBLISH(&page[fd % RKS_DESCRIPTOR_PAGE].files[layer == RKS_LAYER_STDIO], file);
}

void rks_descriptor_forget(int fd)
{
    if (rks_descriptor_entry(fd, RKS_LAYER_POSIX)) rks_descriptor_set(fd, RKS_LAYER_POSIX, NULL);
    if (rks_descriptor_entry(fd, RKS_LAYER_STDIO)) rks_descriptor_set(fd, RKS_LAYER_STDIO, NULL);
}

void rks_descriptors_forget(unsigned first, unsigned last)
{
    for (unsigned fd = first; fd <= last && fd < RKS_DESCRIPTOR_LIMIT; fd++) {
        if (RKS_LOAD(&rks_descriptor_pages[fd / RKS_DESCRIPTOR_PAGE]))
            rks_descriptor_forget((int)fd);
        else
            fd |= RKS_DESCRIPTOR_PAGE - 1;
    }
}

/* A ring that was set up by inlined system calls shows only as a descriptor that we do not know,
 * most likely beside those of its files. */
static void look_for_ring(int fd)
{
    enum { MOST_LOOKS = 16 };
    static int looks;
    if (fd > STDERR_FILENO && RKS_LOAD(&looks) < MOST_LOOKS &&
        !rks_descriptor_entry(fd, RKS_LAYER_POSIX) && !rks_descriptor_entry(fd, RKS_LAYER_STDIO) &&
        RKS_ADD(&looks, 1) < MOST_LOOKS)
        rks_note_if_ring(fd);
}

rks_mapped_file *rks_descriptor_closing(int fd, rks_layer layer)
{
    if (!rks_recording()) return NULL;
    rks_mapped_file *file = rks_descriptor_entry(fd, layer);
    if (file && !rks_is_own(file) && !rks_is_outside(file)) file = NULL;
    /* Writing may have brought more components of the layout into being. */
    if (file && file->on_lustre && file->flows[RKS_WAY_WRITE]) rks_learn_layout(file, fd);
    if (file && file->opens && !file->flows[RKS_WAY_READ] && !file->flows[RKS_WAY_WRITE])
        look_for_ring(fd + 1);
    rks_descriptor_forget(fd);
    return file;
}

/* Or the negated error, which is ESPIPE for a pipe, socket or terminal. Unlike fstat(), this asks
 * nothing of a file server. */
static long position_of(int fd)
{
    int saved = errno;
    long position = rks_syscall(SYS_lseek, fd, 0L, SEEK_CUR);
    if (position == -1) position = -errno;
    errno = saved;
    return position;
}

/* Its mode is 0 after a failure. */
static struct stat status_of(int fd)
{
    struct stat status = {0};
    int saved = errno;
    rks_syscall(SYS_fstat, fd, &status);
    errno = saved;
    return status;
}

static void note_open_flags(int fd, rks_mapped_file *file, int flags)
{
    bool syncs_all = (flags & O_SYNC) == O_SYNC; /* which includes the bit of O_DSYNC */
    rks_mark_file(file, (flags & O_APPEND ? RKS_FILE_APPEND : 0) | (syncs_all ? RKS_FILE_SYNC : 0) |
                            (flags & O_DSYNC && !syncs_all ? RKS_FILE_DSYNC : 0) |
                            (flags & O_DIRECT ? RKS_FILE_DIRECT : 0) |
                            (flags & O_DIRECTORY ? RKS_FILE_FOLDER : 0));
    if (flags & O_APPEND && (flags & O_ACCMODE) == O_WRONLY)
        file->position = (uint64_t)status_of(fd).st_size;
    rks_learn_placement(file, fd);
}

/* Such as /dev/stdout. */
static bool names_a_descriptor(const char *path)
{
    return path[0] == '/' &&
           (strncmp(path, "/dev/std", 8) == 0 || strncmp(path, "/dev/fd/", 8) == 0 ||
            strncmp(path, "/proc/self/fd/", 14) == 0);
}

void rks_descriptor_opened(int fd, rks_layer layer, int folder, const char *path, int flags,
                           uint32_t mode, rks_call call)
{
    rks_mapped_file *file = &rks_outside[RKS_OUTSIDE_NO_STORAGE];
    if (flags & O_DIRECTORY || position_of(fd) != -ESPIPE)
        file = path && !names_a_descriptor(path) ? rks_file_at(layer, folder, path)
                                                 : rks_file_behind(layer, fd);
    rks_descriptor_forget(fd);
    rks_descriptor_set(fd, layer, file);
    if (rks_is_own(file) && flags & O_TRUNC && file->opens) RKS_ADD(&file->truncations, 1);
    rks_count_open(file, mode, call);
    if (!rks_is_own(file)) return;
    note_open_flags(fd, file, flags);
    look_for_ring(fd - 1);
}

static rks_mapped_file *standard_stream(int fd)
{
    static const char *const names[] = {"<STDIN>", "<STDOUT>", "<STDERR>"};
    mode_t mode = status_of(fd).st_mode;
    bool is_storage = S_ISREG(mode) || S_ISBLK(mode);
    rks_mapped_file *file = rks_file_named(RKS_LAYER_STDIO, names[fd], strlen(names[fd]));
    if (!rks_is_own(file)) return is_storage ? file : &rks_outside[RKS_OUTSIDE_NO_STORAGE];
    file->flags = is_storage ? 0 : RKS_FILE_NOT_STORAGE;
    return file;
}

static rks_mapped_file *find_record(int fd, rks_layer layer, long position)
{
    const rks_mapped_file *known = rks_descriptor_peek(fd, layer);
    if (!known && layer == RKS_LAYER_POSIX) known = rks_descriptor_peek(fd, RKS_LAYER_STDIO);
    if (known && rks_name_of(known)[0] == '/')
        return rks_file_named(layer, rks_name_of(known), known->name_length);
    if (layer == RKS_LAYER_STDIO && fd <= STDERR_FILENO) return standard_stream(fd);
    return position >= 0 ? rks_file_behind(layer, fd) : &rks_outside[RKS_OUTSIDE_NO_STORAGE];
}

rks_mapped_file *rks_descriptor_adopt(int fd, rks_layer layer)
{
    if ((unsigned)fd >= RKS_DESCRIPTOR_LIMIT) return NULL;
    long position = position_of(fd);
    if (position == -EBADF) return NULL;
    rks_mapped_file *file = find_record(fd, layer, position);
    if (rks_is_own(file) && rks_name_of(file)[0] == '/') {
        if (position >= 0) file->position = (uint64_t)position;
        note_open_flags(fd, file, (int)rks_syscall(SYS_fcntl, fd, F_GETFL) & ~O_DIRECTORY);
    }
    if (layer == RKS_LAYER_STDIO) rks_thread_add_buffered(RKS_WAY_READ, BUFSIZ);
    rks_descriptor_set(fd, layer, file);
    return file;
}
