/* The marker is the first thing in the folder, and is made by exactly one rank. It holds the
 * launch's key, by which the other ranks tell their own folder from that of an earlier run. Each
 * then claims its rank, because a script can run `record` twice within one launch. */
#include "record/drain/folder.h"

#include "base/file.h"
#include "record/listing.h"
#include "record/raw_trace.h"
#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define MARKER_START "rankscope trace "

enum { PATH_ROOM = RKS_SESSION_PATH + 64, HEAD_BYTES = 64, MARKER_WAIT_MS = 5000, NAP_MS = 10 };

typedef enum content { NOTHING, OTHER_THINGS, THIS_RECORDING, EARLIER_RECORDING } content;

static void marker_head(const rks_session *session, char head[HEAD_BYTES])
{
    (void)snprintf(head, HEAD_BYTES, MARKER_START "%d\nkey %016" PRIx64 "\n", RKS_RAW_VERSION,
                   session->key);
}

/* NOTHING if there is no marker. An empty one is just being written. */
static content read_marker(const char *folder, const rks_session *session)
{
    char path[PATH_ROOM];
    char ours[HEAD_BYTES];
    char found[HEAD_BYTES] = "";
    (void)snprintf(path, sizeof path, "%s/" RKS_RAW_MARKER, folder);
    marker_head(session, ours);
    for (int waited = 0; !*found && waited < MARKER_WAIT_MS; waited += NAP_MS) {
        int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
        if (fd < 0) return errno == ENOENT ? NOTHING : OTHER_THINGS;
        ssize_t got = read(fd, found, strlen(ours));
        close(fd);
        if (got < 0 || (got == 0 && session->rank < 0)) return OTHER_THINGS;
        if (got == 0) usleep(NAP_MS * 1000);
    }
    if (strcmp(found, ours) == 0) return THIS_RECORDING;
    return strncmp(found, MARKER_START, strlen(MARKER_START)) ? OTHER_THINGS : EARLIER_RECORDING;
}

static rks_status write_marker(const char *folder, const rks_session *session, content *held,
                               rks_error *err)
{
    char path[PATH_ROOM];
    char head[HEAD_BYTES];
    (void)snprintf(path, sizeof path, "%s/" RKS_RAW_MARKER, folder);
    int fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    if (fd < 0 && errno != EEXIST) return rks_fail_errno(err, "%s: cannot record there", folder);
    *held = fd < 0 ? read_marker(folder, session) : THIS_RECORDING;
    if (fd < 0) return RKS_OK;
    marker_head(session, head);
    bool whole =
        dprintf(fd, "%sranks %d\ncommand %s\n", head, session->ranks, session->command) > 0;
    if (close(fd) == 0 && whole) return RKS_OK;
    rks_status st = rks_fail_errno(err, "%s: cannot record there", folder);
    unlink(path);
    return st;
}

/* The folder is listed before the marker is looked for, so what another rank adds in between is not
 * taken for other things. */
static rks_status enter(const char *folder, const rks_session *session, content *held,
                        rks_error *err)
{
    struct stat status;
    if (stat(folder, &status) == 0 && !S_ISDIR(status.st_mode))
        return rks_fail(err, RKS_ERR_USAGE, "%s: is a file; with --trace, -o names a new folder",
                        folder);
    rks_listing entries = {0};
    rks_status st = rks_folder_create(folder, 0777, err);
    if (st == RKS_OK) st = rks_listing_add(&entries, folder, "*", err);
    bool is_empty = entries.paths.count <= 2; /* . and .. */
    rks_listing_release(&entries);
    RKS_TRY(st);
    *held = read_marker(folder, session);
    if (*held == NOTHING && !is_empty) *held = OTHER_THINGS;
    return *held == NOTHING ? write_marker(folder, session, held, err) : RKS_OK;
}

static void claim_path(const char *folder, int32_t rank, char path[PATH_ROOM])
{
    (void)snprintf(path, PATH_ROOM, "%s/" RKS_RAW_FOLDER "/%d.rank", folder, rank < 0 ? 0 : rank);
}

static rks_status claim_rank(const char *folder, const rks_session *session, content *held,
                             rks_error *err)
{
    char path[PATH_ROOM];
    (void)snprintf(path, sizeof path, "%s/traces.otf2", folder);
    *held = EARLIER_RECORDING;
    if (access(path, F_OK) == 0) return RKS_OK;
    (void)snprintf(path, sizeof path, "%s/" RKS_RAW_FOLDER, folder);
    if (mkdir(path, 0700) != 0 && errno != EEXIST)
        return rks_fail_errno(err, "%s: cannot record there", folder);
    claim_path(folder, session->rank, path);
    int fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (fd < 0)
        return errno == EEXIST ? RKS_OK : rks_fail_errno(err, "%s: cannot record there", folder);
    close(fd);
    *held = THIS_RECORDING;
    return RKS_OK;
}

/* Ranks may run different programs, and must still agree on the name. */
static const char *own_name(const char *parent, const rks_session *session, const char *program,
                            unsigned repeat, rks_arena *arena)
{
    char name[32] = "job";
    char suffix[16] = "";
    const char *slash = strrchr(program, '/');
    if (session->rank < 0) (void)snprintf(name, sizeof name, "%s", slash ? slash + 1 : program);
    for (char *at = name; *at; at++)
        if (!isalnum((unsigned char)*at)) *at = '_';
    if (repeat > 1) (void)snprintf(suffix, sizeof suffix, "-%u", repeat);
    return rks_arena_printf(arena, "%s%s%s-%08" PRIx32 "%s.trace", parent ? parent : "",
                            parent ? "/" : "", name, (uint32_t)(session->key >> 32), suffix);
}

static rks_status try_folder(const char *folder, const rks_session *session, content *held,
                             rks_error *err)
{
    if (!folder) return rks_fail_memory(err);
    if (strlen(folder) >= RKS_SESSION_PATH)
        return rks_fail(err, RKS_ERR_USAGE, "the name of the recording's folder is too long");
    RKS_TRY(enter(folder, session, held, err));
    return *held == THIS_RECORDING ? claim_rank(folder, session, held, err) : RKS_OK;
}

rks_status rks_trace_folder_claim(const char *asked, const rks_session *session,
                                  const char *program, rks_arena *arena, const char **folder,
                                  rks_error *err)
{
    content held = OTHER_THINGS;
    if (asked) {
        size_t length = strlen(asked);
        while (length > 1 && asked[length - 1] == '/')
            length--;
        asked = *folder = rks_arena_text(arena, asked, length);
        RKS_TRY(try_folder(asked, session, &held, err));
    }
    if (held == EARLIER_RECORDING)
        return rks_fail(err, RKS_ERR_USAGE,
                        "%s: holds an earlier recording; remove it, or give this one another name",
                        asked);
    for (unsigned repeat = 1; held != THIS_RECORDING; repeat++) {
        *folder = own_name(asked, session, program, repeat, arena);
        RKS_TRY(try_folder(*folder, session, &held, err));
    }
    return RKS_OK;
}

void rks_trace_folder_give_up(const char *folder, int32_t rank)
{
    char path[PATH_ROOM];
    claim_path(folder, rank, path);
    unlink(path);
    *strrchr(path, '/') = '\0';
    if (rmdir(path) != 0) return;
    (void)snprintf(path, sizeof path, "%s/" RKS_RAW_MARKER, folder);
    unlink(path);
    rmdir(folder);
}
