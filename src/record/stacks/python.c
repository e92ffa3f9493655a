/* The frames of CPython. Its structs are private and change with each minor version, so their
 * offsets are a table, taken from the headers of each. */
#include "record/stacks/internal.h"
#include <string.h>

enum {
    FIRST_VERSION = 8,
    SIZE_AT = 16, /* of a string or bytes object */
    STRING_STATE_AT = 32,
    BYTES_AT = 32,
    STRING_IS_COMPACT = 0x20,
    STRING_IS_ASCII = 0x40,
    OWNED_BY_C = 3, /* this owner and later ones mark frames that run no code */
    NAME_BYTES = 256,
    MOST_TABLE_BYTES = 1 << 20,
};

typedef struct layout {
    uint8_t frame;    /* in PyThreadState */
    int8_t in_cframe; /* where `frame` points to a _PyCFrame; else -1 */
    uint8_t back;     /* in a frame */
    uint8_t code;
    uint8_t instruction;
    uint8_t owner;
    uint8_t file; /* in PyCodeObject */
    uint8_t name;
    uint8_t first_line;
    uint8_t lines;
    uint8_t bytecode;   /* 0 where `instruction` is an offset */
    uint8_t ascii_text; /* in a string */
    uint8_t other_text;
} layout;

static const layout layouts[] = {
    {24, -1, 24, 32, 104, 0, 104, 112, 40, 120, 0, 48, 72},  /* 3.8 */
    {24, -1, 24, 32, 104, 0, 104, 112, 40, 120, 0, 48, 72},  /* 3.9 */
    {24, -1, 24, 32, 96, 0, 104, 112, 40, 120, 0, 48, 72},   /* 3.10 */
    {56, 8, 48, 32, 56, 69, 112, 128, 72, 136, 184, 48, 72}, /* 3.11 */
    {56, 0, 8, 0, 56, 70, 112, 128, 68, 136, 192, 40, 56},   /* 3.12 */
    {72, -1, 8, 0, 56, 70, 112, 128, 68, 136, 200, 40, 56},  /* 3.13 */
    {72, -1, 8, 0, 56, 74, 112, 128, 68, 136, 208, 40, 56},  /* 3.14 */
};

typedef struct reader {
    rks_walk *walk;
    const layout *at;
    bool failed;
    uint64_t next; /* in a table of lines */
    uint64_t end;
} reader;

bool rks_python_is_known(unsigned minor_version)
{
    return minor_version - FIRST_VERSION < sizeof layouts / sizeof *layouts;
}

static uint64_t field(reader *in, uint64_t address, size_t size)
{
    uint64_t value = 0;
    if (in->walk->at_rest)
        memcpy(&value, (const void *)address, size);
    else if (!rks_read_memory(in->walk, address, &value, size))
        in->failed = true;
    return value;
}

/* As UTF-8. The bytes of a file name that did not decode come back as they were. */
static void read_string(reader *in, uint64_t string, char *out, size_t capacity)
{
    uint64_t state = field(in, string + STRING_STATE_AT, 4);
    uint64_t length = state & STRING_IS_COMPACT ? field(in, string + SIZE_AT, 8) : 0;
    uint64_t text = string + (state & STRING_IS_ASCII ? in->at->ascii_text : in->at->other_text);
    size_t width = (state >> 2 & 7) % 5;
    const char *last = out + capacity - 5;
    for (uint64_t i = 0; i < length && out < last && !in->failed; i++) {
        uint32_t point = (uint32_t)field(in, text + i * width, width);
        bool is_byte = point < 0x80 || (point >= 0xdc80 && point < 0xdd00);
        unsigned more = is_byte ? 0 : 1 + (point >= 0x800) + (point >= 0x10000);
        *out++ = (char)(more ? 0xff80U >> more | point >> 6 * more : point);
        while (more-- > 0)
            *out++ = (char)(0x80 | (point >> 6 * more & 63));
    }
    *out = '\0';
}

static uint8_t table_byte(reader *in)
{
    return in->next < in->end ? (uint8_t)field(in, in->next++, 1) : 0;
}

static uint32_t table_number(reader *in)
{
    uint32_t value = 0;
    for (unsigned shift = 0, byte = 64; byte & 64 && shift < 32; shift += 6)
        value |= ((byte = table_byte(in)) & 63) << shift;
    return value;
}

/* Up to 3.10: pairs of a step in the bytecode and a step in lines (Objects/lnotab_notes.txt). */
static uint32_t line_from_pairs(reader *in, uint32_t line, int64_t offset, bool are_ranges)
{
    for (int64_t reached = 0; in->next < in->end && !in->failed;) {
        reached += table_byte(in);
        int8_t step = (int8_t)table_byte(in);
        if (reached > offset && !are_ranges) break;
        if (step != INT8_MIN || !are_ranges) line += (uint32_t)step;
        if (reached > offset) break;
    }
    return line;
}

/* From 3.11: entries that begin with a byte 1FFFFLLL, for a form and a number of instructions. */
static uint32_t line_from_locations(reader *in, uint32_t line, int64_t offset)
{
    for (int64_t reached = 0; reached <= offset && in->next < in->end && !in->failed;) {
        uint8_t head = table_byte(in);
        unsigned form = head >> 3 & 15;
        if (!(head & 128)) continue;
        reached += 2 * ((head & 7) + 1);
        if (form >= 10 && form <= 12) line += form - 10;
        if (form != 13 && form != 14) continue;
        uint32_t step = table_number(in);
        line += step & 1 ? -(step >> 1) : step >> 1;
    }
    return line;
}

static uint32_t find_line(reader *in, uint64_t code, int64_t offset)
{
    unsigned version = in->walk->space->python.minor_version;
    uint32_t first = (uint32_t)field(in, code + in->at->first_line, 4);
    uint64_t table = field(in, code + in->at->lines, 8);
    in->next = table + BYTES_AT;
    in->end = in->next + field(in, table + SIZE_AT, 8) % MOST_TABLE_BYTES;
    if (version >= 11) return line_from_locations(in, first, offset);
    return line_from_pairs(in, first, version == 10 ? 2 * offset : offset, version == 10);
}

static uint32_t find_function(reader *in, uint64_t code)
{
    rks_space *space = in->walk->space;
    char *name = in->walk->scratch;
    char *file = name + NAME_BYTES;
    read_string(in, field(in, code + in->at->name, 8), name, NAME_BYTES);
    read_string(in, field(in, code + in->at->file, 8), file, RKS_WALK_SCRATCH_BYTES - NAME_BYTES);
    if (in->failed) return 0;
    uint64_t hash = strlen(name);
    for (const char *at = name; *at; at++)
        hash = rks_mix(hash, (uint8_t)*at);
    for (const char *at = file; *at; at++)
        hash = rks_mix(hash, (uint8_t)*at);
    uint64_t *place = &space->python_functions[hash % RKS_PYTHON_FUNCTIONS];
    uint64_t known = __atomic_load_n(place, __ATOMIC_ACQUIRE);
    if (known >> 32 == hash >> 32) return (uint32_t)known;
    uint32_t number = space->define(space->user, &(rks_raw_module){RKS_RAW_PYTHON, file, name});
    __atomic_store_n(place, hash >> 32 << 32 | number, __ATOMIC_RELEASE);
    return number;
}

static bool describe(reader *in, uint64_t frame, rks_frame *out)
{
    const layout *at = in->at;
    uint64_t code = field(in, frame + at->code, 8) & ~UINT64_C(7); /* 3.14 tags its references */
    int64_t offset = at->bytecode
                         ? (int64_t)(field(in, frame + at->instruction, 8) - code - at->bytecode)
                         : (int32_t)field(in, frame + at->instruction, 4);
    /* The address of a code object is used again once it is freed. */
    uint64_t check = rks_mix(rks_mix(code, (uint64_t)offset), field(in, code + at->name, 8));
    check = rks_mix(rks_mix(check, field(in, code + at->file, 8)), field(in, code + at->lines, 8));
    check = rks_mix(check, field(in, code + at->first_line, 4));
    struct rks_python_line *line = &in->walk->python_lines[check % RKS_CACHED_PYTHON_LINES];
    if (line->check != check) {
        uint32_t module = find_function(in, code);
        *line = (struct rks_python_line){check, module, find_line(in, code, offset)};
        if (in->failed) line->check = 0;
    }
    *out = (rks_frame){.address = line->line, .module = line->module};
    return !in->failed && line->module;
}

void rks_walk_python(rks_walk *walk, uint64_t thread_state)
{
    walk->repeatable = false;
    if (!thread_state) return;
    const layout *at = &layouts[walk->space->python.minor_version - FIRST_VERSION];
    reader in = {walk, at};
    uint32_t kept = 0;
    for (uint32_t i = 0; i < walk->frame_count; i++)
        if (!walk->frames[i].in_interpreter) walk->frames[kept++] = walk->frames[i];
    walk->frame_count = kept;

    uint64_t frame = field(&in, thread_state + at->frame, 8);
    if (frame && at->in_cframe >= 0) frame = field(&in, frame + (uint64_t)at->in_cframe, 8);
    for (int steps = 0; frame && steps < 2 * RKS_MOST_FRAMES; steps++) {
        if (!at->owner || field(&in, frame + at->owner, 1) < OWNED_BY_C) {
            if (walk->frame_count == RKS_MOST_FRAMES ||
                !describe(&in, frame, &walk->frames[walk->frame_count]))
                return;
            walk->frame_count++;
        }
        frame = field(&in, frame + at->back, 8);
    }
    walk->cut = frame || in.failed;
}
