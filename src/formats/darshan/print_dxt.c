/* The text of darshan-dxt-parser: that of release 3.5.0, or the later one with a thread column. */
#include "formats/darshan/print.h"

enum { WIDEST = 16, LINE_ROOM = 256 + 2 * RKS_FIXED_ROOM };

/* Right-aligns the text from `start` to `end`, which has WIDEST spaces before it. */
static inline char *write_aligned(char *at, const char *start, const char *end, size_t width)
{
    if ((size_t)(end - start) > width) return rks_write_bytes(at, start, (size_t)(end - start));
    memcpy(at, end - width, WIDEST);
    return at + width;
}

static char *write_wide_integer(char *at, int64_t value, size_t width)
{
    char text[WIDEST + RKS_INTEGER_ROOM + WIDEST] = "                ";
    return write_aligned(at, text + WIDEST, rks_write_i64(text + WIDEST, value), width);
}

static char *write_wide_time(char *at, double value)
{
    char text[WIDEST + RKS_FIXED_ROOM + WIDEST] = "                ";
    return write_aligned(at, text + WIDEST, rks_write_fixed(text + WIDEST, value, 4), 12);
}

/* Columns are filled four characters at a time from a table, which halves the cost of a line.
 * An entry has spaces for leading zeros; one bit in each byte turns those into zeros. */
enum { QUAD = 10000, ZERO_FILL = 0x10101010 };

static void fill_quads(uint32_t *quads)
{
    for (uint32_t value = 0; value < QUAD; value++) {
        uint32_t digits = (uint32_t)(rks_eight_digits(value) >> 32);
        unsigned zero_bits = (unsigned)__builtin_ctz(digits | 1U << 24) & 24;
        quads[value] = digits | 0x20202020U | (uint32_t)ZERO_FILL << zero_bits;
    }
}

static inline void put_quad(char *at, uint32_t text)
{
    memcpy(at, &text, sizeof text);
}

/* `width` is from 8 to WIDEST, and `limit` the first power of 10^4 that does not fit. */
static inline char *write_integer(char *at, const uint32_t *quads, int64_t value, size_t width,
                                  uint64_t limit)
{
    uint64_t rest = (uint64_t)value;
    if (rest >= limit) return write_wide_integer(at, value, width);
    memset(at, ' ', WIDEST);
    char *quad = at + width - 4;
    for (; rest >= QUAD; rest /= QUAD, quad -= 4)
        put_quad(quad, quads[rest % QUAD] | ZERO_FILL);
    put_quad(quad, quads[rest]);
    return at + width;
}

/* "%12.4f". */
static inline char *write_time(char *at, const uint32_t *quads, double value)
{
    /* Below 10^4 seconds the product is off by far less than a part, which only matters next to a
     * tie. */
    enum { PART_BITS = 20, WHOLE = 1 << PART_BITS };
    if (!(value > 0 && value < 9999.9999)) return write_wide_time(at, value);
    int64_t parts = (int64_t)(value * ((double)QUAD * WHOLE)) + WHOLE / 2 + 1;
    if ((parts & (WHOLE - 1)) < 2) return write_wide_time(at, value);
    uint32_t rounded = (uint32_t)(parts >> PART_BITS);
    memset(at, ' ', 4);
    put_quad(at + 3, quads[rounded / QUAD]);
    at[7] = '.';
    put_quad(at + 8, quads[rounded % QUAD] | ZERO_FILL);
    return at + 12;
}

static char *write_osts(rks_printer *out, char *at, const rks_darshan_striping *striping,
                        const rks_darshan_segment *segment)
{
    rks_darshan_ost_walk walk = rks_darshan_walk_osts(striping, segment);
    for (const int64_t *ost; (ost = rks_darshan_next_ost(&walk));) {
        out->at = at;
        at = rks_write_i64(rks_write_literal(rks_printer_room(out, LINE_ROOM), " ["), *ost);
        *at++ = ']';
    }
    return at;
}

static char *write_thread(char *at, const rks_darshan_segment *segment, bool known)
{
    if (!known) return rks_write_literal(at, " N/A");
    *at++ = ' ';
    return segment->thread < 1000 ? write_wide_integer(at, (int64_t)segment->thread, 4)
                                  : rks_write_u64(at, segment->thread);
}

static void print_segments(rks_darshan_printing *printing, const rks_darshan_striping *striping,
                           const rks_darshan_segment *segments, size_t count, uint64_t index)
{
    rks_darshan_module module = printing->lister.module;
    bool threads = printing->flags & RKS_DARSHAN_PRINT_THREADS;
    const uint32_t *quads = printing->quads;
    size_t gap = threads ? 2 : 3 * (module == RKS_DARSHAN_DXT_POSIX);
    for (const rks_darshan_segment *segment = segments; segment < segments + count; segment++) {
        char *at = rks_printer_room(&printing->out, LINE_ROOM);
        memcpy(at, printing->lead, 48);
        at = write_integer(at + printing->lead_size, quads, (int64_t)index++, 9, 100000000);
        at = write_integer(at, quads, segment->offset, WIDEST, 10000000000000000);
        at = write_integer(at, quads, segment->length, WIDEST, 10000000000000000);
        at = write_time(at, quads, segment->start);
        at = write_time(at, quads, segment->end);
        rks_write_literal(at, "    ");
        at += gap;
        if (striping) at = write_osts(&printing->out, at, striping, segment);
        if (threads) {
            if (striping && striping->component_count) at = rks_write_literal(at, "  ");
            at = write_thread(at, segment, printing->log->regions[module].thread_ids);
        }
        *at++ = '\n';
        printing->out.at = at;
    }
}

static rks_status collect_threads(rks_darshan_reader *scout, rks_map *threads, rks_error *err)
{
    const rks_darshan_record *record = NULL;
    const rks_darshan_segment *segments = NULL;
    RKS_TRY(rks_darshan_next(scout, &record, err));
    for (size_t count = 1; count > 0;) {
        RKS_TRY(rks_darshan_next_segments(scout, &segments, &count, err));
        for (size_t i = 0; i < count; i++)
            if (!rks_map_put(threads, segments[i].thread, 0)) return rks_fail_memory(err);
    }
    return RKS_OK;
}

static rks_status print_thread_count(rks_darshan_printing *printing, rks_error *err)
{
    rks_darshan_module module = printing->lister.module;
    size_t count = 1;
    if (printing->log->regions[module].thread_ids) {
        if (!printing->scout)
            RKS_TRY(rks_darshan_reader_open(printing->log, module, &printing->scout, err));
        rks_map threads = {0};
        rks_status st = collect_threads(printing->scout, &threads, err);
        count = threads.count;
        rks_map_release(&threads);
        RKS_TRY(st);
    }
    rks_printf(&printing->out, "\n# DXT, number of threads: %zu", count);
    return RKS_OK;
}

static void print_labelled(rks_printer *out, const char *label, int64_t value)
{
    rks_print(out, label);
    rks_print_i64(out, value);
}

static void print_striping(rks_printer *out, const rks_darshan_striping *striping)
{
    const int64_t *ost = striping->osts;
    rks_print(out, "\n# DXT, Lustre stripe components:");
    for (size_t i = 0; i < striping->component_count; i++) {
        const rks_darshan_component *component = &striping->components[i];
        print_labelled(out, "\n#\t[Component ", (int64_t)i + 1);
        print_labelled(out, "] stripe_ext: ", component->extent_start);
        if (component->extent_end == -1)
            rks_print(out, " - EOF");
        else
            print_labelled(out, " - ", component->extent_end);
        print_labelled(out, ", stripe_size: ", component->stripe_size);
        print_labelled(out, ", stripe_count: ", component->stripe_count);
        rks_print(out, ", OSTs:");
        for (int64_t k = 0; k < component->stripe_count; k++)
            print_labelled(out, " ", *ost++);
    }
}

static rks_status print_heading(rks_darshan_printing *printing, const rks_darshan_record *record,
                                const rks_darshan_striping *striping, rks_error *err)
{
    rks_printer *out = &printing->out;
    bool threads = printing->flags & RKS_DARSHAN_PRINT_THREADS;
    rks_darshan_place place;
    rks_darshan_find_place(printing->log, printing->lister.module, record, &place);
    rks_print(out, "\n# DXT, file_id: ");
    rks_print_u64(out, record->id);
    rks_print(out, ", file_name: ");
    rks_darshan_print_text(out, place.name);
    print_labelled(out, "\n# DXT, rank: ", record->rank);
    rks_print(out, ", hostname: ");
    rks_darshan_print_text(out, record->host);
    if (threads) RKS_TRY(print_thread_count(printing, err));
    print_labelled(out, "\n# DXT, write_count: ", (int64_t)record->write_count);
    print_labelled(out, ", read_count: ", (int64_t)record->read_count);
    rks_print(out, "\n# DXT, mnt_pt: ");
    rks_darshan_print_text(out, place.mount);
    rks_print(out, ", fs_type: ");
    rks_darshan_print_text(out, place.type);
    if (striping) print_striping(out, striping);
    rks_print(out, "\n# Module    Rank  Wt/Rd  Segment          Offset       ");
    rks_print(out,
              threads ? "   Length    Start(s)      End(s)" : "Length    Start(s)      End(s)");
    if (striping) rks_print(out, "   [OST]");
    rks_print(out, threads ? "   Pthread-ID\n" : "\n");
    return RKS_OK;
}

static rks_status print_record(rks_darshan_printing *printing, const rks_darshan_record *record,
                               rks_darshan_reader *reader, rks_error *err)
{
    bool posix = printing->lister.module == RKS_DARSHAN_DXT_POSIX;
    const rks_darshan_striping *striping =
        posix ? rks_darshan_striping_of(&printing->stripes, record->id) : NULL;
    RKS_TRY(print_heading(printing, record, striping, err));
    char *direction = write_wide_integer(stpcpy(printing->lead, posix ? " X_POSIX" : " X_MPIIO"),
                                         record->rank, 8);

    for (uint64_t done = 0;;) {
        const rks_darshan_segment *segments = NULL;
        size_t count = 0;
        RKS_TRY(rks_darshan_next_segments(reader, &segments, &count, err));
        if (count == 0) return RKS_OK;
        bool writes = done < record->write_count;
        printing->lead_size =
            (size_t)(stpcpy(direction, writes ? "  write" : "   read") - printing->lead);
        print_segments(printing, striping, segments, count,
                       writes ? done : done - record->write_count);
        RKS_TRY(rks_printer_check(&printing->out, err));
        done += count;
    }
}

static void begin_module(rks_darshan_printing *printing)
{
    if (printing->modules == 0) fill_quads(printing->quads);
    rks_darshan_print_banner(printing, 51);
}

const rks_darshan_style rks_darshan_dxt_style = {rks_darshan_print_job, begin_module, print_record,
                                                 rks_darshan_print_damage, NULL};
