/* Names logs as Darshan does: USER_PROGRAM_idJOB-PID_MONTH-DAY-SECOND-RANDOM_1.darshan. */
#include "record/finish.h"

#include "base/file.h"
#include "base/text.h"
#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <pwd.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>

enum { WORD_ROOM = 64 };

/* The last part of the path in a text's first word, in characters that need no quoting. */
static void plain_word(char out[WORD_ROOM], const char *text)
{
    size_t length = 0;
    for (; *text && *text != ' '; text++) {
        if (*text == '/')
            length = 0;
        else if (length < WORD_ROOM - 1)
            out[length++] = isalnum((unsigned char)*text) || strchr("._+", *text) ? *text : '-';
    }
    out[length] = '\0';
}

/* The preloaded library knows only the environment: it must not load name services. */
static void name_user(char out[WORD_ROOM], const rks_session *session)
{
    char room[4096];
    struct passwd entry;
    struct passwd *found = NULL;
    if (!session->user[0]) getpwuid_r((uid_t)session->uid, &entry, room, sizeof room, &found);
    plain_word(out, found ? found->pw_name : session->user);
    if (!out[0]) (void)snprintf(out, WORD_ROOM, "%" PRId64, session->uid);
}

/* Every user of a site files logs in these folders. */
static rks_status make_dated_folder(char *folder, size_t room, const char *root,
                                    const struct tm *date, rks_error *err)
{
    const int levels[] = {date->tm_year + 1900, date->tm_mon + 1, date->tm_mday};
    RKS_TRY(rks_folder_create(root, 0777, err));
    size_t length = (size_t)snprintf(folder, room, "%s", root);
    for (size_t i = 0; i < sizeof levels / sizeof *levels; i++) {
        length += (size_t)snprintf(folder + length, room - length, "/%d", levels[i]);
        if (mkdir(folder, 01777) == 0)
            chmod(folder, 01777);
        else if (errno != EEXIST)
            return rks_fail_errno(err, "%s: cannot create", folder);
    }
    return RKS_OK;
}

rks_status rks_log_path(const rks_session *session, const char *output, char **path, rks_error *err)
{
    const char *target = output ? output : session->target;
    bool named = output ? !rks_is_folder(output) : session->target_kind == RKS_TARGET_FILE;
    if (named) {
        *path = strdup(target);
        return *path ? RKS_OK : rks_fail_memory(err);
    }
    time_t start = session->start_ns / 1000000000;
    struct tm date = {0};
    localtime_r(&start, &date);
    char dated[RKS_SESSION_PATH + 64];
    if (!output && session->target_kind == RKS_TARGET_DATED) {
        RKS_TRY(make_dated_folder(dated, sizeof dated, target, &date, err));
        target = dated;
    }
    char user[WORD_ROOM];
    char program[WORD_ROOM];
    name_user(user, session);
    plain_word(program, session->command);
    *path = rks_format("%s/%s_%s_id%" PRId64 "-%d_%d-%d-%d-%" PRIu64 "_1.darshan", target, user,
                       program, session->job_id, session->pid, date.tm_mon + 1, date.tm_mday,
                       date.tm_hour * 3600 + date.tm_min * 60 + date.tm_sec, session->key);
    return *path ? RKS_OK : rks_fail_memory(err);
}
