/* The text of darshan-dxt-parser: that of release 3.5.0, or the later one with a thread column. */
#include "darshan/print.h"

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

/* Eight digits as text, with spaces for the leading zeros among the first `optional`. */
static inline uint64_t spaced_digits(uint64_t value, unsigned optional)
{
    uint64_t digits = rks_eight_digits(value);
    unsigned zero_bits = (unsigned)__builtin_ctzll(digits | (uint64_t)1 << 8 * optional) & 56;
    return digits | 0x2020202020202020U | 0x1010101010101010U << zero_bits;
}

static inline char *write_integer(char *at, int64_t value, size_t width)
{
    uint64_t size = (uint64_t)value;
    if (size >= (width == WIDEST ? 10000000000000000U : 100000000U))
        return write_wide_integer(at, value, width);
    uint64_t high = 0x2020202020202020U;
    uint64_t low = spaced_digits(size % 100000000, 7);
    if (size >= 100000000) {
        high = spaced_digits(size / 100000000, 7);
        low |= 0x1010101010101010U;
    }
    memcpy(at, &high, sizeof high);
    memcpy(at + width - sizeof low, &low, sizeof low);
    return at + width;
}

/* "%12.4f". */
static inline char *write_time(char *at, double value)
{
    /* Below 10^4 seconds the product is off by under 10^-8, which only matters next to a tie. */
    double ticks = value * 10000;
    if (ticks > 0 && ticks < 99999999) {
        int64_t rounded = (int64_t)(ticks + 0.5);
        if (__builtin_fabs(ticks - (double)rounded) < 0.499999) {
            uint64_t digits = spaced_digits((uint64_t)rounded, 3);
            uint64_t whole = 0x2E00000000202020U | (digits & 0xFFFFFFFF) << 24;
            uint32_t decimals = (uint32_t)(digits >> 32);
            memcpy(at, &whole, sizeof whole);
            return rks_write_bytes(at + sizeof whole, &decimals, sizeof decimals);
        }
    }
    char text[WIDEST + RKS_FIXED_ROOM + WIDEST] = "                ";
    return write_aligned(at, text + WIDEST, rks_write_fixed(text + WIDEST, value, 4), 12);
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
    size_t gap = threads ? 2 : 3 * (module == RKS_DARSHAN_DXT_POSIX);
    for (const rks_darshan_segment *segment = segments; segment < segments + count; segment++) {
        char *at = rks_printer_room(&printing->out, LINE_ROOM);
        memcpy(at, printing->lead, 48);
        at = write_integer(at + printing->lead_size, (int64_t)index++, 9);
        at = write_integer(at, segment->offset, WIDEST);
        at = write_integer(at, segment->length, WIDEST);
        at = write_time(at, segment->start);
        at = write_time(at, segment->end);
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
    rks_darshan_print_banner(printing, 51);
}

const rks_darshan_style rks_darshan_dxt_style = {rks_darshan_print_job, begin_module, print_record,
                                                 rks_darshan_print_damage, NULL};
