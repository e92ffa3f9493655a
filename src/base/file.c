#include "base/file.h"

#include "base/text.h"
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

rks_status rks_file_open(const char *path, int *fd, uint64_t *size, rks_error *err)
{
    *fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (*fd < 0) return rks_fail_errno(err, "%s: cannot open", path);
    struct stat file;
    if (fstat(*fd, &file) != 0 || !S_ISREG(file.st_mode)) {
        close(*fd);
        *fd = -1;
        return rks_fail(err, RKS_ERR_IO,
                        "%s: is a folder, pipe or device; give the name of an ordinary file", path);
    }
    if (size) *size = (uint64_t)file.st_size;
    return RKS_OK;
}

rks_status rks_file_read_at(int fd, const char *name, uint64_t offset, void *bytes, size_t size,
                            rks_error *err)
{
    for (size_t done = 0; done < size;) {
        ssize_t got = pread(fd, (char *)bytes + done, size - done, (off_t)(offset + done));
        if (got == 0)
            return rks_fail(err, RKS_ERR_FORMAT, "%s: ends too early; it was cut short", name);
        if (got < 0 && errno != EINTR) return rks_fail_errno(err, "%s: cannot read", name);
        if (got > 0) done += (size_t)got;
    }
    return RKS_OK;
}

rks_status rks_file_write_at(int fd, const char *name, uint64_t offset, const void *bytes,
                             size_t size, rks_error *err)
{
    for (size_t done = 0; done < size;) {
        ssize_t put = pwrite(fd, (const char *)bytes + done, size - done, (off_t)(offset + done));
        if (put < 0 && errno != EINTR) return rks_fail_errno(err, "%s: cannot write", name);
        if (put > 0) done += (size_t)put;
    }
    return RKS_OK;
}

rks_status rks_file_load(const char *path, uint64_t limit, char **bytes, size_t *size,
                         rks_error *err)
{
    int fd;
    uint64_t length;
    *bytes = NULL;
    RKS_TRY(rks_file_open(path, &fd, &length, err));
    char *text = length <= limit ? malloc(length + 1) : NULL;
    rks_status status;
    if (length > limit)
        status = rks_fail(err, RKS_ERR_LIMIT, "%s: is larger than the limit of %s", path,
                          rks_bytes((double)limit).text);
    else
        status = text ? rks_file_read_at(fd, path, 0, text, length, err) : rks_fail_memory(err);
    close(fd);
    if (status != RKS_OK) {
        free(text);
        return status;
    }
    text[length] = '\0';
    *bytes = text;
    if (size) *size = length;
    return RKS_OK;
}

rks_status rks_folder_each_file(const char *folder, rks_file_fn *visit, void *user, rks_error *err)
{
    DIR *listing = opendir(folder);
    if (!listing) return errno == ENOMEM ? rks_fail_memory(err) : RKS_OK;
    rks_status status = RKS_OK;
    for (const struct dirent *entry; status == RKS_OK && (entry = readdir(listing));) {
        char path[PATH_MAX];
        if (entry->d_name[0] != '.' &&
            snprintf(path, sizeof path, "%s/%s", folder, entry->d_name) < (int)sizeof path)
            status = visit(user, path, err);
    }
    closedir(listing);
    return status;
}

bool rks_is_folder(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 && S_ISDIR(status.st_mode);
}

rks_status rks_folder_create(const char *path, unsigned mode, rks_error *err)
{
    char partial[PATH_MAX];
    size_t length = strlen(path);
    if (length >= sizeof partial) return rks_fail(err, RKS_ERR_IO, "%s: name too long", path);
    for (size_t end = 1; end <= length; end++) {
        if (path[end] != '/' && path[end] != '\0') continue;
        memcpy(partial, path, end);
        partial[end] = '\0';
        if (mkdir(partial, mode) != 0 && errno != EEXIST)
            return rks_fail_errno(err, "%s: cannot create the folder", partial);
    }
    return RKS_OK;
}

static int remove_entry(const char *path, const struct stat *file, int type, struct FTW *place)
{
    (void)file, (void)type, (void)place;
    remove(path);
    return 0;
}

void rks_folder_remove(const char *path)
{
    nftw(path, remove_entry, 16, FTW_DEPTH | FTW_PHYS);
}
