/* Only ordinary files are created, and hard links between them. With no symbolic links in the
 * folder, a name without ".." cannot lead out of it. */
#include "base/unpack.h"

#include "base/array.h"
#include "base/file.h"
#include "base/gunzip.h"
#include "base/text.h"
#include <archive.h>
#include <archive_entry.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <locale.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { PIECE = 1 << 18, BYTES_PER_MEMBER = 4096, MOST_RATIO = 500, ALWAYS_ALLOWED = 256 << 20 };

typedef struct unpacker {
    rks_context *ctx;
    const char *path;
    const char *target;
    struct archive *archive;
    int fd;
    rks_gunzip *gzip; /* which, unlike the library's filter, verifies the checksum */
    rks_error gzip_failure;
    uint64_t size, progress, written;
    bool is_damaged;
    char inflated[PIECE];
    char piece[PIECE];
} unpacker;

static bool has_at(int fd, uint64_t offset, const char *magic)
{
    char bytes[8];
    size_t length = strlen(magic);
    return rks_file_read_at(fd, "", offset, bytes, length, NULL) == RKS_OK &&
           memcmp(bytes, magic, length) == 0;
}

static bool is_gzip(int fd)
{
    return has_at(fd, 0, "\x1F\x8B");
}

bool rks_is_packed(const char *path)
{
    enum { TAR_MAGIC_AT = 257 };
    int fd;
    if (rks_file_open(path, &fd, NULL, NULL) != RKS_OK) return false;
    bool is_packed = is_gzip(fd) || has_at(fd, 0, "PK\3\4") || has_at(fd, 0, "\3757zXZ") ||
                     has_at(fd, 0, "BZh") || has_at(fd, 0, "\x28\xB5\x2F\xFD") ||
                     has_at(fd, TAR_MAGIC_AT, "ustar");
    close(fd);
    return is_packed;
}

size_t rks_unpacked_length(const char *name)
{
    static const char *const endings[] = {".gz",  ".xz",  ".bz2",  ".zst", ".tar",
                                          ".tgz", ".txz", ".tbz2", ".zip"};
    size_t length = strlen(name);
    for (size_t i = 0; i < RKS_COUNT(endings); i++) {
        size_t ending = strlen(endings[i]);
        /* What is left must be more than dots, or it would name another folder. */
        if (length > ending + strspn(name, ".") &&
            strncasecmp(name + length - ending, endings[i], ending) == 0)
            length -= ending;
    }
    return length;
}

static la_ssize_t read_inflated(struct archive *archive, void *user, const void **bytes)
{
    (void)archive;
    unpacker *job = user;
    size_t size = 0;
    *bytes = job->inflated;
    job->gzip_failure.status =
        rks_gunzip_read(job->gzip, job->inflated, PIECE, &size, &job->gzip_failure);
    return job->gzip_failure.status == RKS_OK ? (la_ssize_t)size : ARCHIVE_FATAL;
}

/* What was unpacked before the damage is used. */
static rks_status meet_damage(unpacker *job, rks_error *err)
{
    RKS_TRY(rks_error_pass(&job->gzip_failure, err));
    if (archive_errno(job->archive) == ENOMEM) return rks_fail_memory(err);
    const char *why = job->gzip ? rks_gunzip_damage(job->gzip) : NULL;
    if (!why) why = archive_error_string(job->archive);
    if (!why) why = "it is damaged";
    job->is_damaged = true;
    if (job->written <= BYTES_PER_MEMBER)
        return rks_fail(err, RKS_ERR_FORMAT, "%s: cannot be unpacked: %s", job->path, why);
    rks_warn_damage(job->ctx, "%s: cannot be unpacked to its end: %s", job->path, why);
    return RKS_OK;
}

static rks_status check_room(const unpacker *job, uint64_t more, rks_error *err)
{
    uint64_t limit = ALWAYS_ALLOWED + MOST_RATIO * job->size;
    if (job->written <= limit && more <= limit - job->written)
        return rks_check_cancel(job->ctx, err);
    return rks_fail(err, RKS_ERR_LIMIT,
                    "%s: would unpack to more than %s, which is not plausible for its size; if you "
                    "trust it, unpack it yourself",
                    job->path, rks_bytes((double)limit).text);
}

static rks_status copy_data(unpacker *job, int fd, const char *file, rks_error *err)
{
    for (uint64_t offset = 0;;) {
        la_ssize_t size = archive_read_data(job->archive, job->piece, PIECE);
        if (size <= 0) return size == 0 ? RKS_OK : meet_damage(job, err);
        RKS_TRY(check_room(job, (uint64_t)size, err));
        if (rks_file_write_at(fd, file, offset, job->piece, (size_t)size, NULL) != RKS_OK)
            return rks_fail_errno(err, "%s: cannot be unpacked into %s; see --tmp", job->path,
                                  rks_tmp_folder(job->ctx));
        offset += (uint64_t)size;
        job->written += (uint64_t)size;
        uint64_t progress = job->gzip ? 0 : (uint64_t)archive_filter_bytes(job->archive, -1);
        if (progress > job->progress) rks_progress_add(job->ctx, progress - job->progress);
        job->progress = RKS_MAX(progress, job->progress);
    }
}

static rks_status place_member(const unpacker *job, const char *name, char file[PATH_MAX],
                               rks_error *err)
{
    if (name && snprintf(file, PATH_MAX, "%s/%s", job->target, name) < PATH_MAX &&
        !strstr(file + strlen(job->target), "/../") && strcmp(basename(file), "..") != 0)
        return RKS_OK;
    return rks_fail(err, RKS_ERR_FORMAT,
                    "%s: the name of its member '%.200s' leads out of the archive, or is too long",
                    job->path, name ? name : "");
}

static rks_status create_parents(unpacker *job, char *file, rks_error *err)
{
    char *slash = strrchr(file, '/');
    *slash = '\0';
    rks_status status = RKS_OK;
    if (!rks_is_folder(file)) {
        for (const char *at = file + RKS_MIN(strlen(job->target), strlen(file)); *at; at++)
            job->written += *at == '/' ? BYTES_PER_MEMBER : 0;
        status = rks_folder_create(file, 0700, err);
    }
    *slash = '/';
    return status;
}

static rks_status unpack_member(unpacker *job, struct archive_entry *entry, rks_error *err)
{
    const char *linked = archive_entry_hardlink(entry);
    job->written += BYTES_PER_MEMBER;
    RKS_TRY(check_room(job, (uint64_t)RKS_MAX(archive_entry_size(entry), 0), err));
    if (!linked && archive_entry_filetype(entry) != AE_IFREG) return RKS_OK;
    char file[PATH_MAX];
    if (archive_format(job->archive) == ARCHIVE_FORMAT_RAW)
        snprintf(file, sizeof file, "%s", job->target);
    else
        RKS_TRY(place_member(job, archive_entry_pathname(entry), file, err));
    RKS_TRY(create_parents(job, file, err));
    if (linked) {
        char original[PATH_MAX];
        RKS_TRY(place_member(job, linked, original, err));
        bool is_linked = link(original, file) == 0 || errno == EEXIST || errno == ENOENT;
        return is_linked ? RKS_OK : rks_fail_errno(err, "%s: cannot create", file);
    }
    unlink(file);
    int fd = open(file, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (fd < 0) return rks_fail_errno(err, "%s: cannot create", file);
    rks_status status = copy_data(job, fd, file, err);
    if (close(fd) != 0 && status == RKS_OK) status = rks_fail_errno(err, "%s: cannot write", file);
    return status;
}

/* A tarball ends before its gzip stream does, and the checksum comes last. */
static rks_status verify_gzip(unpacker *job, rks_error *err)
{
    for (size_t size = PIECE; size == PIECE; job->written += size) {
        RKS_TRY(check_room(job, 0, err));
        RKS_TRY(rks_gunzip_read(job->gzip, job->piece, PIECE, &size, err));
    }
    return rks_gunzip_damage(job->gzip) ? meet_damage(job, err) : RKS_OK;
}

static rks_status unpack_all(unpacker *job, rks_error *err)
{
    struct archive *archive = job->archive;
    RKS_TRY(rks_file_open(job->path, &job->fd, &job->size, err));
    if (is_gzip(job->fd)) RKS_TRY(rks_gunzip_open(job->ctx, job->path, &job->gzip, err));
    rks_progress_begin(job->ctx, "Unpacking", job->size);
    int (*const supports[])(struct archive *) = {
        archive_read_support_filter_xz,   archive_read_support_filter_bzip2,
        archive_read_support_filter_zstd, archive_read_support_format_tar,
        archive_read_support_format_zip,  archive_read_support_format_raw};
    for (size_t i = 0; i < RKS_COUNT(supports); i++)
        if (supports[i](archive) == ARCHIVE_FATAL) return rks_fail_memory(err);
    if ((job->gzip ? archive_read_open(archive, job, NULL, read_inflated, NULL)
                   : archive_read_open_fd(archive, job->fd, PIECE)) != ARCHIVE_OK)
        return meet_damage(job, err);
    while (!job->is_damaged) {
        struct archive_entry *entry;
        int result = archive_read_next_header(archive, &entry);
        if (result == ARCHIVE_EOF) return job->gzip ? verify_gzip(job, err) : RKS_OK;
        RKS_TRY(result == ARCHIVE_OK || result == ARCHIVE_WARN ? unpack_member(job, entry, err)
                                                               : meet_damage(job, err));
    }
    return RKS_OK;
}

rks_status rks_unpack(rks_context *ctx, const char *path, const char *target, rks_error *err)
{
    unpacker *job = calloc(1, sizeof *job);
    if (!job) return rks_fail_memory(err);
    job->ctx = ctx;
    job->path = path;
    job->target = target;
    job->fd = -1;
    job->archive = archive_read_new();
    /* The library gives no name for a member that the locale cannot spell. */
    locale_t unicode = newlocale(LC_CTYPE_MASK, "C.UTF-8", NULL);
    locale_t before = uselocale(unicode);
    rks_status status = job->archive ? unpack_all(job, err) : rks_fail_memory(err);
    uselocale(before);
    if (unicode) freelocale(unicode);
    archive_read_free(job->archive);
    rks_gunzip_close(job->gzip);
    if (job->fd >= 0) close(job->fd);
    free(job);
    return status;
}

static rks_status inflate_all(unpacker *job, rks_error *err)
{
    const char *tmp = rks_tmp_folder(job->ctx);
    char name[PATH_MAX];
    RKS_TRY(rks_gunzip_open(NULL, job->path, &job->gzip, err));
    job->size = rks_gunzip_file_size(job->gzip);
    snprintf(name, sizeof name, "%s/rankscope-XXXXXX", tmp);
    if ((job->fd = mkostemp(name, O_CLOEXEC)) < 0)
        return rks_fail_errno(err, "%s: cannot be unpacked into %s", job->path, tmp);
    unlink(name);
    for (size_t size = PIECE; size == PIECE; job->written += size) {
        RKS_TRY(rks_gunzip_read(job->gzip, job->piece, PIECE, &size, err));
        RKS_TRY(check_room(job, size, err));
        RKS_TRY(rks_file_write_at(job->fd, tmp, job->written, job->piece, size, err));
    }
    return RKS_OK;
}

rks_status rks_unpack_gzip(rks_context *ctx, const char *path, int *fd, uint64_t *size,
                           const char **damage, rks_error *err)
{
    unpacker *job = calloc(1, sizeof *job);
    *fd = -1;
    if (!job) return rks_fail_memory(err);
    job->ctx = ctx;
    job->path = path;
    job->fd = -1;
    rks_status status = inflate_all(job, err);
    if (status == RKS_OK) {
        *fd = job->fd;
        *size = job->written;
        *damage = rks_gunzip_damage(job->gzip);
    } else if (job->fd >= 0) {
        close(job->fd);
    }
    rks_gunzip_close(job->gzip);
    free(job);
    return status;
}
