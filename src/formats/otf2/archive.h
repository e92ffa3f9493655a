/* Opening an OTF2 archive as a trace. */
#ifndef RKS_FORMATS_OTF2_ARCHIVE_H
#define RKS_FORMATS_OTF2_ARCHIVE_H

#include "base/file.h"
#include "formats/otf2/library.h"
#include "trace/source.h"
#include <stdatomic.h>

/* `path` is the anchor file or its folder. */
rks_status rks_otf2_open(rks_context *ctx, const char *path, rks_trace **out, rks_error *err);
/* The same through libotf2's callbacks: slow, and blind to some damage. */
rks_status rks_otf2_open_plainly(rks_context *ctx, const char *path, rks_trace **out,
                                 rks_error *err);

/* The anchor file that `path` stands for. The caller frees `*anchor`. */
rks_status rks_otf2_find_anchor(const char *path, char **anchor, rks_error *err);
/* Visits the files of the archive that `path` stands for. */
rks_status rks_otf2_each_file(const char *path, rks_file_fn *visit, void *user, rks_error *err);
/* Whether a folder holds an archive, or the remains of one. */
bool rks_otf2_is_in_folder(const char *path);

/* The state of both sources. */
typedef struct rks_otf2_archive {
    const rks_defs *defs;
    char *anchor;
    char *folder; /* of the per-location files */
    int folder_fd;
    uint64_t event_chunk;
    uint64_t definition_chunk;
    uint8_t version[3];
    bool is_ordinary;                /* one plain file per location */
    atomic_int has_local_files;      /* 0 until known, then 1 or -1 */
    _Atomic uint64_t *newer_records; /* per location, those of unknown types */
} rks_otf2_archive;

extern const rks_source rks_otf2_decoder;
extern const rks_source rks_otf2_callbacks;

/* NULL if the trace is not an OTF2 archive. */
rks_otf2_archive *rks_otf2_archive_of(const rks_trace *trace);

/* The number of events in an ordinary archive, from its files' ends. It warns of damage there. */
rks_status rks_otf2_glance(rks_trace *trace, uint64_t *events, rks_error *err);

/* For the sources. */
rks_status rks_otf2_read_definitions(OTF2_Reader *reader, const char *path, rks_defs *defs,
                                     rks_error *err);
/* Adds to `*memory` about how much reading them will take. */
rks_status rks_otf2_check_definitions(const char *path, uint64_t chunk_size, uint64_t *memory,
                                      rks_error *err);
uint64_t rks_otf2_estimate(void *state, uint32_t location);
const char *rks_otf2_anchor(const void *state);
rks_status rks_otf2_visit_archive(const void *state, rks_file_fn *visit, void *user,
                                  rks_error *err);
void rks_otf2_close_archive(void *state);

typedef struct rks_otf2_file_name {
    char text[32];
} rks_otf2_file_name;

/* "12.evt" */
rks_otf2_file_name rks_otf2_name_file(const rks_otf2_archive *archive, uint32_t location,
                                      const char *extension);

/* Each warns once. `problem` completes "FILE ...", and `missing` says that there is no such file,
 * which is not always damage. */
void rks_otf2_warn_events(rks_trace *trace, uint32_t location, const char *problem, bool missing,
                          uint64_t events_read);
void rks_otf2_warn_local(rks_trace *trace, uint32_t location, const char *problem, bool missing);
void rks_otf2_warn_undefined(rks_trace *trace, uint32_t location);
void rks_otf2_note_newer(rks_trace *trace, uint32_t location, uint64_t records);

#endif
