/* Counts a large trace's events from the last chunk of each file, without decoding. */
#include "base/cursor.h"
#include "formats/otf2/archive.h"
#include "formats/otf2/chunks.h"
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

/* False unless the file ends as a complete one does. */
static bool count_events(const rks_otf2_archive *archive, uint32_t location, uint64_t *events)
{
    int fd = openat(archive->folder_fd, rks_otf2_name_file(archive, location, "evt").text,
                    O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
    if (fd < 0) return false;
    struct stat about;
    uint8_t header[18];
    uint8_t end[2];
    off_t chunk = (off_t)archive->event_chunk;
    bool is_whole =
        fstat(fd, &about) == 0 && about.st_size >= (off_t)(sizeof header + sizeof end) &&
        pread(fd, end, sizeof end, about.st_size - 2) == sizeof end && end[0] == 2 && end[1] == 1 &&
        pread(fd, header, sizeof header, (about.st_size - 1) / chunk * chunk) == sizeof header;
    close(fd);
    if (!is_whole) return false;
    rks_cursor last = rks_cursor_over(header + 10, 8);
    last.big_endian = header[1] == RKS_OTF2_BIG;
    *events = rks_cursor_uint(&last, 8);
    return *events <= (uint64_t)about.st_size;
}

rks_status rks_otf2_glance(rks_trace *trace, uint64_t *events, rks_error *err)
{
    const rks_otf2_archive *archive = rks_otf2_archive_of(trace);
    *events = 0;
    rks_reader *reader;
    rks_status status = rks_reader_open_small(trace, &reader, err);
    for (uint32_t at = 0; status == RKS_OK && at < archive->defs->location_count; at++) {
        /* Starting checks the local definitions. A suspect file is decoded, to say what is left. */
        uint64_t count = 0;
        status = rks_reader_start(reader, at, err);
        if (count_events(archive, at, &count)) {
            *events += count;
            if (status == RKS_OK) status = rks_check_cancel(rks_trace_context(trace), err);
            continue;
        }
        rks_batch batch;
        while (status == RKS_OK && (status = rks_reader_next(reader, &batch, err)) == RKS_OK &&
               batch.count > 0)
            *events += batch.count;
    }
    rks_reader_close(reader);
    return status;
}
