/* Finds the rule for one address in a module's call frame information (DWARF 5, section 6.4, as
 * the Linux Standard Base stores it in .eh_frame).
 *
 * .eh_frame_hdr is a sorted table from the start of each function to its description (FDE), which
 * refers to a common part (CIE). Both hold a small program that says, address by address, how to
 * compute the caller's stack pointer (the CFA) and where each register is saved. We run it up to
 * our address, and follow only the CFA, the frame pointer and the return address. */
#include "record/stacks/internal.h"
#include <string.h>

#ifdef __aarch64__
enum { FP = 29, SP = 31 };
#else
enum { FP = 6, SP = 7 };
#endif

enum { REMEMBERED_ROWS = 4, MOST_ENTRY_BYTES = 1 << 20, MOST_OFFSET = 1 << 30 };
enum { PC_RELATIVE = 0x10, SORTED_TABLE = 0x3b };
enum { OP_DEREF = 0x06, OP_LITERAL = 0x30, OP_REGISTER = 0x70 };

typedef enum instruction {
    SET_LOC = 1,
    ADVANCE_LOC1,
    ADVANCE_LOC2,
    ADVANCE_LOC4,
    OFFSET_EXTENDED,
    RESTORE_EXTENDED,
    UNDEFINED,
    SAME_VALUE,
    REGISTER,
    REMEMBER_STATE,
    RESTORE_STATE,
    DEF_CFA,
    DEF_CFA_REGISTER,
    DEF_CFA_OFFSET,
    DEF_CFA_EXPRESSION,
    EXPRESSION,
    OFFSET_EXTENDED_SF,
    DEF_CFA_SF,
    DEF_CFA_OFFSET_SF,
    NEGATE_RA_STATE = 0x2d,
    GNU_ARGS_SIZE,
    ADVANCE_LOC = 0x40, /* these three have an operand in their low six bits */
    OFFSET = 0x80,
    RESTORE = 0xc0,
} instruction;

typedef struct input {
    rks_walk *walk;
    uint64_t at;
    uint64_t end;
    bool failed;
} input;

typedef enum saving { UNCHANGED, AT_OFFSET, AT_FP, NOWHERE, NOT_UNDERSTOOD } saving;

typedef struct saved {
    saving how;
    int64_t offset;
} saved;

typedef struct row {
    rks_unwind_rule_kind base;
    int64_t offset;
    saved fp;
    saved return_address;
} row;

typedef struct machine {
    uint64_t target;
    uint64_t location;
    uint64_t code_unit;
    int64_t data_unit;
    uint64_t return_column;
    uint8_t pointer_encoding;
    bool has_extra_data;
    bool is_signal_frame;
    int64_t lowest_save;
    row now;
    row initial;
    row remembered[REMEMBERED_ROWS];
    unsigned depth;
} machine;

_Static_assert(sizeof(machine) <= RKS_WALK_SCRATCH_BYTES, "it lives in the walk's scratch");

static uint64_t take(input *in, size_t size)
{
    uint64_t value = 0;
    if (in->at + size > in->end || !rks_read_memory(in->walk, in->at, &value, size))
        in->failed = true;
    in->at += size;
    return value;
}

static uint64_t take_leb(input *in, bool is_signed)
{
    uint64_t value = 0;
    for (unsigned shift = 0; shift < 64;) {
        uint64_t byte = take(in, 1);
        value |= (byte & 127) << shift;
        shift += 7;
        if (byte & 128) continue;
        return is_signed && (byte & 64) && shift < 64 ? value | UINT64_MAX << shift : value;
    }
    in->failed = true;
    return 0;
}

static uint64_t take_pointer(input *in, uint8_t encoding)
{
    uint64_t base = (encoding & 0x70) == PC_RELATIVE ? in->at : 0;
    switch (encoding & 15) {
    case 0:
    case 4:
    case 12: return base + take(in, 8);
    case 1: return base + take_leb(in, false);
    case 2: return base + take(in, 2);
    case 3: return base + take(in, 4);
    case 9: return base + take_leb(in, true);
    case 10: return base + (uint64_t)(int16_t)take(in, 2);
    case 11: return base + (uint64_t)(int32_t)take(in, 4);
    default: in->failed = true; return 0;
    }
}

static input open_entry(rks_walk *walk, uint64_t at)
{
    input in = {walk, at, at + 4};
    uint64_t length = take(&in, 4);
    in.end += length;
    in.failed |= length > MOST_ENTRY_BYTES;
    return in;
}

/* The description of the last function that starts at or before the address, or 0. */
static uint64_t search_index(rks_walk *walk, uint64_t index, uint64_t address)
{
    input in = {walk, index, UINT64_MAX};
    uint64_t head = take(&in, 4);
    take_pointer(&in, (uint8_t)(head >> 8));
    uint64_t count = take_pointer(&in, (uint8_t)(head >> 16));
    if (in.failed || (uint8_t)head != 1 || head >> 24 != SORTED_TABLE) return 0;
    uint64_t found = 0;
    for (uint64_t low = 0, high = count; low < high;) {
        uint64_t middle = low + (high - low) / 2;
        struct {
            int32_t function;
            int32_t description;
        } entry;
        if (!rks_read_memory(walk, in.at + middle * sizeof entry, &entry, sizeof entry)) return 0;
        if (index + (uint64_t)entry.function > address) {
            high = middle;
        } else {
            found = index + (uint64_t)entry.description;
            low = middle + 1;
        }
    }
    return found;
}

static void read_common_part(input *in, machine *m)
{
    char letters[8];
    size_t count = 0;
    in->failed |= take(in, 4) != 0;
    uint64_t version = take(in, 1);
    while (count < sizeof letters && (letters[count] = (char)take(in, 1)))
        count++;
    m->code_unit = take_leb(in, false);
    m->data_unit = (int32_t)take_leb(in, true);
    m->return_column = version == 1 ? take(in, 1) : take_leb(in, false);
    m->has_extra_data = count > 0;
    if (count == 0) return;
    in->failed |= letters[0] != 'z' || count == sizeof letters;
    uint64_t size = take_leb(in, false);
    uint64_t end = in->at + size;
    for (size_t i = 1; i < count; i++) {
        if (letters[i] == 'R') m->pointer_encoding = (uint8_t)take(in, 1);
        if (letters[i] == 'P') take_pointer(in, (uint8_t)take(in, 1));
        if (letters[i] == 'L') take(in, 1);
        if (letters[i] == 'S') m->is_signal_frame = true;
    }
    in->at = end;
}

static void save(machine *m, uint64_t column, saving how, int64_t offset)
{
    if (how == AT_OFFSET && offset < m->lowest_save) m->lowest_save = offset;
    if (column == FP) m->now.fp = (saved){how, offset};
    if (column == m->return_column) m->now.return_address = (saved){how, offset};
}

static void restore(machine *m, uint64_t column)
{
    if (column == FP) m->now.fp = m->initial.fp;
    if (column == m->return_column) m->now.return_address = m->initial.return_address;
}

static int64_t take_offset(input *in, const machine *m, bool is_signed)
{
    return (int32_t)take_leb(in, is_signed) * m->data_unit;
}

static void take_base(input *in, machine *m)
{
    uint64_t column = take_leb(in, false);
    m->now.base = RKS_UNWIND_UNKNOWN;
    if (column == SP) m->now.base = RKS_UNWIND_FROM_SP;
    if (column == FP) m->now.base = RKS_UNWIND_FROM_FP;
}

static input take_expression(input *in)
{
    uint64_t size = take_leb(in, false) % MOST_ENTRY_BYTES;
    in->at += size;
    return (input){in->walk, in->at - size, in->at};
}

/* Compilers write two: a load through the frame pointer where they realign the stack, and
 * "sp + 8, plus 8 if (pc & 15) >= N" for the entries of the procedure linkage table. */
static void take_base_expression(input *in, machine *m)
{
    static const uint8_t linkage_table[] = {0x80, 0x00, 0x3f, 0x1a};
    input code = take_expression(in);
    uint64_t first = take(&code, 1);
    m->now.offset = (int64_t)take_leb(&code, true);
    m->now.base = RKS_UNWIND_UNKNOWN;
    if (first == OP_REGISTER + FP && take(&code, 1) == OP_DEREF && code.at == code.end)
        m->now.base = RKS_UNWIND_STORED_AT_FP;
    if (first != OP_REGISTER + SP) return;
    uint64_t middle = take(&code, sizeof linkage_table);
    if (code.failed || memcmp(&middle, linkage_table, sizeof linkage_table) != 0) return;
    if ((m->target & 15) >= take(&code, 1) - OP_LITERAL) m->now.offset += 8;
    m->now.base = RKS_UNWIND_FROM_SP;
}

static void take_saving_expression(input *in, machine *m)
{
    uint64_t column = take_leb(in, false);
    input code = take_expression(in);
    bool at_fp = take(&code, 2) == OP_REGISTER + FP && code.at == code.end;
    save(m, column, at_fp ? AT_FP : NOT_UNDERSTOOD, 0);
}

static void step(input *in, machine *m)
{
    uint64_t code = take(in, 1);
    uint64_t column = code & 63;
    if (code >= ADVANCE_LOC) code -= column;
    switch (code) {
    case 0:
    case NEGATE_RA_STATE: break;
    case ADVANCE_LOC: m->location += column * m->code_unit; break;
    case ADVANCE_LOC1: m->location += take(in, 1) * m->code_unit; break;
    case ADVANCE_LOC2: m->location += take(in, 2) * m->code_unit; break;
    case ADVANCE_LOC4: m->location += take(in, 4) * m->code_unit; break;
    case SET_LOC: m->location = take_pointer(in, m->pointer_encoding); break;
    case OFFSET: save(m, column, AT_OFFSET, take_offset(in, m, false)); break;
    case OFFSET_EXTENDED:
    case OFFSET_EXTENDED_SF:
        column = take_leb(in, false);
        save(m, column, AT_OFFSET, take_offset(in, m, code == OFFSET_EXTENDED_SF));
        break;
    case RESTORE: restore(m, column); break;
    case RESTORE_EXTENDED: restore(m, take_leb(in, false)); break;
    case UNDEFINED: save(m, take_leb(in, false), NOWHERE, 0); break;
    case SAME_VALUE: save(m, take_leb(in, false), UNCHANGED, 0); break;
    case REGISTER:
        save(m, take_leb(in, false), NOT_UNDERSTOOD, 0);
        take_leb(in, false);
        break;
    case REMEMBER_STATE:
        in->failed |= m->depth == REMEMBERED_ROWS;
        if (!in->failed) m->remembered[m->depth++] = m->now;
        break;
    case RESTORE_STATE:
        in->failed |= m->depth == 0;
        if (!in->failed) m->now = m->remembered[--m->depth];
        break;
    case DEF_CFA:
    case DEF_CFA_SF:
        take_base(in, m);
        m->now.offset = code == DEF_CFA ? (int64_t)take_leb(in, false) : take_offset(in, m, true);
        break;
    case DEF_CFA_REGISTER: take_base(in, m); break;
    case DEF_CFA_OFFSET: m->now.offset = (int64_t)take_leb(in, false); break;
    case DEF_CFA_OFFSET_SF: m->now.offset = take_offset(in, m, true); break;
    case DEF_CFA_EXPRESSION: take_base_expression(in, m); break;
    case EXPRESSION: take_saving_expression(in, m); break;
    case GNU_ARGS_SIZE: take_leb(in, false); break;
    default: in->failed = true;
    }
}

static bool run(input *in, machine *m)
{
    while (!in->failed && in->at < in->end && m->location <= m->target)
        step(in, m);
    return !in->failed;
}

static bool is_small(int64_t offset)
{
    return offset > -MOST_OFFSET && offset < MOST_OFFSET;
}

static rks_unwind_rule rule_of(const row *now)
{
    const saved *back = &now->return_address;
    if (back->how == NOWHERE) return (rks_unwind_rule){.kind = RKS_UNWIND_OUTERMOST};
    if ((back->how != AT_OFFSET && back->how != UNCHANGED) || now->fp.how == NOT_UNDERSTOOD ||
        !is_small(now->offset) || !is_small(back->offset) || !is_small(now->fp.offset))
        return (rks_unwind_rule){.kind = RKS_UNWIND_UNKNOWN};
    return (rks_unwind_rule){.kind = (uint8_t)now->base,
                             .offset = (int32_t)now->offset,
                             .return_at = (int32_t)back->offset,
                             .fp_at = (int32_t)now->fp.offset,
                             .fp_at_fp = now->fp.how == AT_FP};
}

rks_unwind_rule rks_find_rule(rks_walk *walk, const rks_module *module, uint64_t address,
                              uint64_t *function, uint64_t *pushed)
{
    const rks_unwind_rule unknown = {.kind = RKS_UNWIND_UNKNOWN};
    uint64_t at = module->frame_index ? search_index(walk, module->frame_index, address) : 0;
    if (!at) return unknown;
    machine *m = memset(walk->scratch, 0, sizeof *m); /* the stack may be a small one */
    m->target = address;
    input own = open_entry(walk, at);
    input common = open_entry(walk, at + 4 - take(&own, 4));
    read_common_part(&common, m);
    *function = take_pointer(&own, m->pointer_encoding);
    uint64_t length = take_pointer(&own, m->pointer_encoding & 15);
    if (m->has_extra_data) take_expression(&own);
    if (own.failed || common.failed || address - *function >= length) return unknown;
    if (m->is_signal_frame) return (rks_unwind_rule){.kind = RKS_UNWIND_SIGNAL};

    m->location = *function;
    if (!run(&common, m)) return unknown;
    m->initial = m->now;
    if (!run(&own, m)) return unknown;
    *pushed = (uint64_t)-m->lowest_save;
    return rule_of(&m->now);
}
