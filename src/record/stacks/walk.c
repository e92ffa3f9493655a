/* Steps from frame to frame by the cached rule of each address. */
#include "record/stacks/internal.h"
#include <string.h>
#include <ucontext.h>

enum { PROLOGUE_BYTES = 96, MOST_STEPS = 2 * RKS_MOST_FRAMES };

typedef struct position {
    rks_registers now;
    uint64_t fp_from; /* where the frame pointer was loaded from; 0 if it is the first */
} position;

/* Entries are written without a lock. One that is torn fails this check. */
static uint64_t check_of(uint64_t address, rks_unwind_rule rule)
{
    return address ^ rule.words[0] * 0x9E3779B97F4A7C15U ^ rule.words[1] * 0xC2B2AE3D27D4EB4FU;
}

/* Whether the instruction before an address may be a call. */
static bool follows_call(rks_walk *walk, uint64_t address)
{
    uint8_t code[7];
    if (!rks_read_memory(walk, address - sizeof code, code, sizeof code)) return false;
#ifdef __aarch64__
    return (code[6] & 0xfc) == 0x94 || code[6] == 0xd6;
#else
    for (size_t i = 0; i + 1 < sizeof code; i++)
        if (code[i] == 0xff && (code[i + 1] & 0x38) == 0x10) return true;
    return code[2] == 0xe8;
#endif
}

__attribute__((noinline)) static rks_unwind_rule learn_rule(rks_walk *walk, uint64_t address,
                                                            bool after_call)
{
    const rks_space *space = walk->space;
    const rks_module *module = rks_module_at(space, address);
    /* Assembly with wrong frame information yields rubbish, which is not worth a scan. */
    if (!module && (!after_call || follows_call(walk, address + 1)) && rks_space_scan(walk))
        module = rks_module_at(space, address);
    if (!module) return (rks_unwind_rule){.kind = RKS_UNWIND_UNKNOWN};
    uint64_t function;
    uint64_t pushed;
    rks_unwind_rule rule = rks_find_rule(walk, module, address, &function, &pushed);
    rule.module = (uint16_t)(module - space->modules + 1);
    return rule;
}

static rks_unwind_rule rule_at(rks_walk *walk, uint64_t address, bool after_call)
{
    rks_space *space = walk->space;
    struct rks_cached_rule *cached = &space->rules[rks_mix(0, address) % RKS_CACHED_RULES];
    rks_unwind_rule rule;
    rule.words[0] = __atomic_load_n(&cached->rule.words[0], __ATOMIC_RELAXED);
    rule.words[1] = __atomic_load_n(&cached->rule.words[1], __ATOMIC_RELAXED);
    if (__atomic_load_n(&cached->check, __ATOMIC_RELAXED) == check_of(address, rule) &&
        rule.module && !space->modules[rule.module - 1].unloaded)
        return rule;
    rule = learn_rule(walk, address, after_call);
    __atomic_store_n(&cached->rule.words[0], rule.words[0], __ATOMIC_RELAXED);
    __atomic_store_n(&cached->rule.words[1], rule.words[1], __ATOMIC_RELAXED);
    __atomic_store_n(&cached->check, check_of(address, rule), __ATOMIC_RELAXED);
    return rule;
}

/* The innermost frame may keep registers in the 128 bytes beneath its stack pointer. Pages further
 * down may not be mapped yet. */
__attribute__((no_sanitize("address"))) static bool load(rks_walk *walk, const position *at,
                                                         uint64_t address, uint64_t *value)
{
    if (at->now.sp > walk->stack_low && address + 128 >= at->now.sp && address >= walk->stack_low &&
        address < walk->stack_high && address % 8 == 0) {
        *value = *(const uint64_t *)address;
        return true;
    }
    walk->repeatable = false;
    return rks_read_memory(walk, address, value, sizeof *value);
}

static void depend_on(rks_walk *walk, uint64_t at, uint64_t value)
{
    if (at && walk->word_count < sizeof walk->words / sizeof *walk->words)
        walk->words[walk->word_count++] = (rks_stack_word){at, value};
    else
        walk->repeatable = false;
}

/* For a blocked thread the kernel shows no frame pointer. The first function that needs it set it
 * at a distance from the stack pointer that its prologue tells: the registers that it pushed, and
 * the constant of its "sub $N, %rsp". The return address that this leads to is the proof. */
static uint64_t guess_fp(rks_walk *walk, const position *at, const rks_unwind_rule *rule,
                         uint64_t address)
{
    uint8_t code[PROLOGUE_BYTES + 8];
    uint64_t function = 0;
    uint64_t pushed = 0;
    uint32_t locals = 0;
    rks_find_rule(walk, &walk->space->modules[rule->module - 1], address, &function, &pushed);
    if (!rks_read_memory(walk, function, code, sizeof code)) return 0;
    for (size_t i = 0; !locals && i < PROLOGUE_BYTES && function + i < address; i++) {
        if (memcmp(code + i, "\x48\x83\xec", 3) == 0) locals = code[i + 3];
        if (memcmp(code + i, "\x48\x83\xc4\x80", 4) == 0) locals = 128;
        if (memcmp(code + i, "\x48\x81\xec", 3) == 0) memcpy(&locals, code + i + 3, sizeof locals);
    }
    uint64_t fp = at->now.sp + locals + pushed - (uint64_t)rule->offset;
    uint64_t back;
    bool proven = load(walk, at, fp + 8, &back) && rks_module_at(walk->space, back) &&
                  follows_call(walk, back);
    return proven ? fp : 0;
}

static bool leave_signal_frame(rks_walk *walk, position *at)
{
#ifdef __x86_64__
    uint64_t saved = at->now.sp + offsetof(ucontext_t, uc_mcontext.gregs);
    rks_registers next = {0};
    bool read = load(walk, at, saved + 8 * REG_RIP, &next.pc) &&
                load(walk, at, saved + 8 * REG_RSP, &next.sp) &&
                load(walk, at, saved + 8 * REG_RBP, &next.fp);
    *at = (position){next};
    walk->repeatable = false;
    return read;
#else
    (void)walk;
    (void)at;
    return false;
#endif
}

static bool leave_frame(rks_walk *walk, position *at, const rks_unwind_rule *rule, uint64_t address)
{
    rks_registers *now = &at->now;
    if (rule->kind == RKS_UNWIND_SIGNAL) return leave_signal_frame(walk, at);
    uint64_t sp = now->sp + (uint64_t)rule->offset;
    if (rule->kind != RKS_UNWIND_FROM_SP) {
        if (!now->fp && rule->kind == RKS_UNWIND_FROM_FP)
            now->fp = guess_fp(walk, at, rule, address);
        if (!now->fp) return false;
        depend_on(walk, at->fp_from, now->fp);
        sp = now->fp + (uint64_t)rule->offset;
        if (rule->kind == RKS_UNWIND_STORED_AT_FP && !load(walk, at, sp, &sp)) return false;
    }
    uint64_t pc = now->link;
    if (rule->return_at) {
        if (sp <= now->sp || !load(walk, at, sp + (uint64_t)rule->return_at, &pc)) return false;
        depend_on(walk, sp + (uint64_t)rule->return_at, pc);
    } else if (!pc) {
        return false;
    }
    if (rule->fp_at || rule->fp_at_fp) {
        at->fp_from = rule->fp_at_fp ? now->fp : sp + (uint64_t)rule->fp_at;
        if (!load(walk, at, at->fp_from, &now->fp)) now->fp = 0;
    }
#ifdef __aarch64__
    pc &= (UINT64_C(1) << 48) - 1; /* the rest authenticates the pointer */
#endif
    *now = (rks_registers){pc, sp, now->fp, .after_call = true};
    return true;
}

static void add_frame(rks_walk *walk, const rks_unwind_rule *rule, uint64_t address)
{
    const rks_python *python = &walk->space->python;
    const rks_module *module = &walk->space->modules[rule->module - 1];
    if (module->role == RKS_MODULE_TRACER) return;
    walk->frames[walk->frame_count++] =
        (rks_frame){.address = module->number ? address - module->bias : module->start,
                    .module = module->number,
                    .role = module->role,
                    .in_interpreter = python->evaluate_start >= module->start &&
                                      python->evaluate_start < module->end};
    walk->in_python = address >= python->evaluate_start && address < python->evaluate_end;
}

static void begin(rks_walk *walk)
{
    walk->frame_count = 0;
    walk->word_count = 0;
    walk->cut = true;
    walk->at_rest = !walk->space->pid;
    walk->in_python = false;
    walk->repeatable = true;
    rks_forget_memory(walk);
    bool *stale = &walk->space->stale;
    if (__atomic_load_n(stale, __ATOMIC_RELAXED) &&
        __atomic_exchange_n(stale, false, __ATOMIC_ACQUIRE) && !rks_space_scan(walk))
        __atomic_store_n(stale, true, __ATOMIC_RELAXED);
}

void rks_walk_stack(rks_walk *walk, rks_registers from)
{
    /* A wrapper's own frame holds the frame pointer of its caller just beneath the return address,
     * or on aarch64 somewhere that we do not know. */
    position at = {from};
#ifdef __x86_64__
    if (from.after_call) at.fp_from = from.sp - 16;
#endif
    begin(walk);
    for (int steps = 0; steps < MOST_STEPS && walk->frame_count < RKS_MOST_FRAMES; steps++) {
        uint64_t address = at.now.pc - at.now.after_call;
        walk->at_rest &= at.now.after_call;
        rks_unwind_rule rule = rule_at(walk, address, at.now.after_call);
        if (!rule.module) {
            walk->repeatable = false; /* another thread may just be scanning */
            return;
        }
        if (rule.kind != RKS_UNWIND_SIGNAL) add_frame(walk, &rule, address);
        if (rule.kind == RKS_UNWIND_UNKNOWN || walk->in_python) return;
        if (rule.kind != RKS_UNWIND_OUTERMOST && !leave_frame(walk, &at, &rule, address)) return;
        if (rule.kind == RKS_UNWIND_OUTERMOST || !at.now.pc) {
            walk->cut = false;
            return;
        }
    }
}

void rks_walk_address(rks_walk *walk, uint64_t address)
{
    begin(walk);
    rks_unwind_rule rule = rule_at(walk, address, false);
    if (rule.module) add_frame(walk, &rule, address);
    walk->cut = false;
}

void rks_walk_drop_team_start(rks_walk *walk)
{
    uint32_t count = walk->frame_count;
    while (count > 0 && walk->frames[count - 1].role != RKS_MODULE_OPENMP)
        count--;
    if (count == 0 || walk->cut) return;
    while (count > 0 && walk->frames[count - 1].role == RKS_MODULE_OPENMP)
        count--;
    walk->frame_count = count;
}
