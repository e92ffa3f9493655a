/* A session is one recorded command on one node: a folder with a description and the mapped files
 * of its processes. The launcher and the preloaded library both start sessions, so this needs only
 * libc. */
#ifndef RKS_RECORD_SESSION_H
#define RKS_RECORD_SESSION_H

#include "record/config.h"
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* "START:OWNER:FOLDER". OWNER is the process that must finish the session, or 0 for a launcher. */
#define RKS_ENV_SESSION "RANKSCOPE_RECORD_SESSION"
/* Where ranks on other nodes leave their counters. */
#define RKS_ENV_PARTS "RANKSCOPE_RECORD_PARTS"
#define RKS_ENV_TMP "RANKSCOPE_RECORD_TMP"
#define RKS_ENV_INCLUDE "RANKSCOPE_RECORD_INCLUDE"
#define RKS_ENV_EXCLUDE "RANKSCOPE_RECORD_EXCLUDE"
#define RKS_ENV_MAX_FILES "RANKSCOPE_RECORD_MAX_FILES"
#define RKS_ENV_DXT_MEMORY "RANKSCOPE_RECORD_DXT_MEMORY"
#define RKS_ENV_DXT "DXT_ENABLE_IO_TRACE"

#define RKS_SESSION_MAGIC "RKSESSIO"
#define RKS_SESSION_FILE "session"
#define RKS_SESSION_PREFIX "rankscope-record-"

#define RKS_DEFAULT_MAX_FILES (INT64_C(1) << 20)
#define RKS_MOST_MAX_FILES (INT64_C(1) << 24)
#define RKS_DEFAULT_DXT_MEMORY (INT64_C(1) << 30)
#define RKS_MOST_DXT_MEMORY (INT64_C(24) << 30)

enum { RKS_SESSION_VERSION = 2, RKS_SESSION_PATH = 4096, RKS_MOST_RANKS = 1 << 24 };

typedef enum rks_session_role {
    RKS_ROLE_WHOLE,  /* writes the log */
    RKS_ROLE_RANK,   /* hands in its part; the last rank to do so writes the log */
    RKS_ROLE_REMOTE, /* hands in its part to a whole session on another node */
    RKS_ROLE_LONE,   /* one of an unknown number of ranks; joins its log to those of the others */
} rks_session_role;

typedef enum rks_session_target {
    RKS_TARGET_FILE,
    RKS_TARGET_FOLDER, /* a Darshan-style name in it */
    RKS_TARGET_DATED,  /* the same under YEAR/MONTH/DAY */
} rks_session_target;

/* What /proc/PID/io says of a command and of all the children that it waited for. */
typedef struct rks_account {
    uint64_t known;
    uint64_t call_bytes[RKS_WAYS]; /* through read() and write(), on anything */
    uint64_t storage_bytes[RKS_WAYS];
} rks_account;

/* Stored as it is, in the node's byte order. Paths are absolute. */
typedef struct rks_session {
    char magic[8];
    uint32_t version;
    uint32_t role;
    uint32_t target_kind;
    int32_t pid;
    int32_t rank;  /* -1 in a whole session */
    int32_t ranks; /* 0 if unknown */
    uint32_t keeps_ranks_apart;
    uint32_t gaps; /* RKS_GAP_ flags that its processes reported */
    rks_account account;
    int64_t uid;
    int64_t job_id;
    int64_t start_ns;
    int64_t end_ns; /* 0 unless known */
    uint64_t key;   /* the same for all ranks of a launch */
    char host[64];
    char user[64];
    char command[2048];
    char target[RKS_SESSION_PATH];
    char parts[RKS_SESSION_PATH];
    char folder[RKS_SESSION_PATH];
} rks_session;

/* Like getenv(), which shells replace with their own. An empty value counts as none. */
const char *rks_environment_text(const char *name);
/* Even an empty one. */
bool rks_environment_has(const char *name);
/* `otherwise` unless the variable is a whole number from 0 to `most`. */
int64_t rks_environment_number(const char *name, int64_t most, int64_t otherwise);
/* This process's place in a parallel launch; -1 of 0 outside one. `*ranks` is also 0 under a
 * launcher that does not tell it. */
void rks_environment_rank(int32_t *rank, int32_t *ranks);
/* A number that all ranks of this launch, and no other launch, arrive at. */
uint64_t rks_environment_launch_key(void);
/* The batch system's; or else 0. `variable` is asked first, unless it is empty. */
int64_t rks_environment_job_id(const char *variable);
/* Whether a program only starts ranks and relays their output. */
bool rks_is_rank_starter(const char *program);

static inline bool rks_is_sound_rank(int32_t rank, int32_t ranks)
{
    return rank >= -1 && ranks >= 0 && ranks <= RKS_MOST_RANKS &&
           rank < (ranks ? ranks : RKS_MOST_RANKS);
}

int64_t rks_unix_ns(void);
/* The node's folder for sessions: `asked` unless that is NULL. */
const char *rks_session_tmp(const char *asked, const rks_config *config);

/* These return false with errno set. */
bool rks_absolute_path(char out[RKS_SESSION_PATH], const char *path);
bool rks_session_describe(rks_session *session, char *const *command, const char *target,
                          rks_session_target target_kind);
void rks_session_configure(rks_session *session, const rks_config *config);
/* Makes the session's folder under `tmp` and stores the description there. */
bool rks_session_create(rks_session *session, const char *tmp);

#endif
