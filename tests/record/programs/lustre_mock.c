/* Preloaded, makes every file system look like Lustre. A file whose name holds "progressive" has a
 * composite layout, whose third component appears once the file has data. */
#include <errno.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/statfs.h>
#include <sys/syscall.h>
#include <sys/xattr.h>
#include <unistd.h>

typedef struct __attribute__((packed)) {
    uint32_t magic, pattern;
    uint64_t object[2];
    uint32_t stripe_size;
    uint16_t stripe_count, generation;
} plain_head;

typedef struct __attribute__((packed)) {
    uint64_t object[2];
    uint32_t generation, ost;
} stripe;

typedef struct __attribute__((packed)) {
    uint32_t magic, size, generation;
    uint16_t flags, count;
    uint64_t padding[2];
    struct __attribute__((packed)) entry {
        uint32_t id, flags;
        uint64_t start, end;
        uint32_t offset, size;
        uint64_t padding[2];
    } entries[3];
} composite_head;

static char *append(char *at, const void *bytes, size_t size)
{
    return mempcpy(at, bytes, size);
}

static char *put_plain(char *at, uint32_t pattern, uint16_t count, uint32_t first_ost,
                       const char pool[16])
{
    plain_head head = {pool ? 0x0BD30BD0 : 0x0BD10BD0, pattern, {0}, 4 << 20, count};
    at = append(at, &head, sizeof head);
    if (pool) at = append(at, pool, 16);
    for (uint32_t i = 0; i < count; i++)
        at = append(at, &(stripe){.ost = first_ost + i}, sizeof(stripe));
    return at;
}

static char *put_composite(char *start, int grown)
{
    static const char pool[16] = "flash";
    const uint64_t ends[] = {0, 1 << 16, 1 << 30, UINT64_MAX};
    composite_head head = {0x0BD60BD0, .count = 3};
    char *at = start + sizeof head;
    for (uint32_t i = 0; i < 3; i++) {
        int exists = i < 2 || grown;
        char *end = put_plain(at, i ? 1 : 0x100, exists ? (uint16_t)(2 * i) : 0, 10 * i,
                              i == 1 ? pool : NULL);
        head.entries[i] = (struct entry){i + 1,       exists ? 0x10 : 0,      ends[i],
                                         ends[i + 1], (uint32_t)(at - start), (uint32_t)(end - at)};
        at = end;
    }
    append(start, &head, sizeof head);
    return at;
}

__attribute__((visibility("default"))) int fstatfs(int fildes, struct statfs *buf)
{
    int result = (int)syscall(SYS_fstatfs, fildes, buf);
    buf->f_type = 0x0BD00BD0;
    return result;
}

__attribute__((visibility("default"))) ssize_t fgetxattr(int fd, const char *name, void *value,
                                                         size_t size)
{
    char link[32];
    char path[4096] = "";
    char layout[1024];
    struct stat status;
    snprintf(link, sizeof link, "/proc/self/fd/%d", fd);
    errno = ENODATA;
    if (strcmp(name, "lustre.lov") != 0 || readlink(link, path, sizeof path - 1) < 0 ||
        syscall(SYS_fstat, fd, &status) != 0)
        return -1;
    char *end = strstr(path, "progressive") ? put_composite(layout, status.st_size > 0)
                                            : put_plain(layout, 1, 3, 5, NULL);
    errno = ERANGE;
    if (size && size < (size_t)(end - layout)) return -1;
    if (size) memcpy(value, layout, (size_t)(end - layout));
    return end - layout;
}
