/* What the file system says of a file: its block size and its Lustre layout. */
#include "record/preload/count.h"
#include "record/preload/names.h"
#include <errno.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/statfs.h>
#include <sys/syscall.h>
#include <sys/xattr.h>
#include <unistd.h>

#define LAYOUT_ATTRIBUTE "lustre.lov"

enum {
    LUSTRE_MAGIC = 0x0BD00BD0,
    LUSTRE_ALIGNMENT = 1 << 20,
    /* A remembered answer is a key's high bits, then these. */
    ALIGNMENT_MASK = (1 << 27) - 1,
    ON_LUSTRE = 1 << 27,
    ANSWER_MASK = (1 << 28) - 1,
    FOLDERS = 2048,
    DEVICES = 64,
};

/* statfs() is a round trip to the servers, so it is asked once for a device, and the device is
 * asked for once for a folder. */
static uint64_t by_folder[FOLDERS];
static uint64_t by_device[DEVICES];

static uint32_t recall(const uint64_t *place, uint64_t key)
{
    uint64_t held = RKS_LOAD(place);
    return (held ^ key) <= ANSWER_MASK ? (uint32_t)(held & ANSWER_MASK) : 0;
}

static uint32_t remember(uint64_t *place, uint64_t key, uint32_t answer)
{
    RKS_PUBLISH(place, (key & ~(uint64_t)ANSWER_MASK) | answer);
    return answer;
}

static uint32_t ask_device(int fd, bool *regular)
{
    struct stat status;
    if (rks_syscall(SYS_fstat, fd, &status) != 0) return 0;
    *regular = S_ISREG(status.st_mode);
    uint64_t key = rks_hash_name((const char *)&status.st_dev, sizeof status.st_dev);
    uint32_t answer = recall(&by_device[key % DEVICES], key);
    struct statfs system;
    if (answer || fstatfs(fd, &system) != 0) return answer;
    if (system.f_type == LUSTRE_MAGIC)
        answer = ON_LUSTRE | LUSTRE_ALIGNMENT;
    else if (system.f_bsize <= ALIGNMENT_MASK)
        answer = (uint32_t)system.f_bsize;
    return remember(&by_device[key % DEVICES], key, answer);
}

void rks_learn_placement(rks_mapped_file *file, int fd)
{
    if (file->alignment || !rks_is_own(file)) return;
    const char *name = rks_name_of(file);
    const char *slash = memrchr(name, '/', file->name_length);
    uint64_t key = rks_hash_name(name, slash ? (size_t)(slash - name) : 0);
    uint32_t answer = recall(&by_folder[key % FOLDERS], key);
    if (!answer) {
        int saved = errno;
        bool regular = false; /* a folder may be a mount point, unlike its neighbours */
        answer = ask_device(fd, &regular);
        if (regular) remember(&by_folder[key % FOLDERS], key, answer);
        errno = saved;
    }
    file->alignment = answer & ALIGNMENT_MASK;
    file->on_lustre =
        answer & ON_LUSTRE && !rks_config_excludes(&rks_self.config, RKS_MODULE_LUSTRE, name);
    if (file->on_lustre) rks_learn_layout(file, fd);
}

static void read_layout(rks_mapped_file *file, rks_mapped_rare *rare, int fd)
{
    rks_ref ref = RKS_LOAD(&rare->layout);
    rks_mapped_layout *layout = rks_block(ref);
    ssize_t size = ref ? fgetxattr(fd, LAYOUT_ATTRIBUTE, layout + 1, layout->capacity) : -1;
    if (size < 0) {
        size = fgetxattr(fd, LAYOUT_ATTRIBUTE, NULL, 0);
        if (size <= 0 || (ref && size <= layout->capacity)) return;
        ref = rks_store_take(sizeof *layout + (size_t)size, file->layer);
        if (!ref) return;
        layout = rks_block(ref);
        layout->capacity = (uint32_t)size;
        size = fgetxattr(fd, LAYOUT_ATTRIBUTE, layout + 1, layout->capacity);
    }
    if (size <= 0) return;
    layout->size = (uint32_t)size;
    RKS_PUBLISH(&rare->layout, ref);
}

void rks_learn_layout(rks_mapped_file *file, int fd)
{
    int saved = errno;
    rks_mapped_rare *rare = rks_rare_of(file);
    if (rare) read_layout(file, rare, fd);
    errno = saved;
}
