/* Reads the call stack of a thread: in the traced process, even from a signal handler, or from
 * outside while the thread is blocked. It needs only libc, takes no heap memory and never waits.
 *
 * The library unwinders crash or hang when a signal arrives during an exception or a dlopen(). This
 * one trusts no address. Only the thread's own stack is read directly; all else goes through
 * process_vm_readv(), which fails where a load would fault. It changes errno. */
#ifndef RKS_RECORD_STACKS_STACKS_H
#define RKS_RECORD_STACKS_STACKS_H

#include "record/raw_trace.h"
#include <stdbool.h>
#include <stddef.h>

#pragma GCC visibility push(hidden)

enum {
    RKS_MOST_FRAMES = 256,
    RKS_MOST_MODULES = 4096,
    RKS_CACHED_RULES = 1 << 13,
    RKS_CACHED_PYTHON_LINES = 256,
    RKS_PYTHON_FUNCTIONS = 1 << 14,
    RKS_BLOCK_BYTES = 2048,
    RKS_BLOCKS = 8,
    RKS_WALK_SCRATCH_BYTES = 4096 + 256,
};

typedef enum rks_module_role {
    RKS_MODULE_PLAIN,
    RKS_MODULE_TRACER,
    RKS_MODULE_OPENMP,
} rks_module_role;

/* One executable mapping. */
typedef struct rks_module {
    uint64_t start;
    uint64_t end;
    uint64_t inode;
    uint64_t bias;        /* what the loader added to the file's addresses */
    uint64_t frame_index; /* where .eh_frame_hdr is, or 0 */
    uint32_t number;      /* from `define`; 0 for code that no file holds */
    uint32_t last_scan;   /* that saw it */
    uint8_t role;
    bool unloaded;
} rks_module;

typedef enum rks_unwind_rule_kind {
    RKS_UNWIND_UNKNOWN,
    RKS_UNWIND_OUTERMOST,
    RKS_UNWIND_FROM_SP,      /* the caller's stack pointer is sp + offset */
    RKS_UNWIND_FROM_FP,      /* fp + offset */
    RKS_UNWIND_STORED_AT_FP, /* the word at fp + offset, in a frame that realigns the stack */
    RKS_UNWIND_SIGNAL,       /* the kernel saved all registers at sp */
} rks_unwind_rule_kind;

/* How to get from the frame at one address to its caller. */
typedef union rks_unwind_rule {
    struct {
        int32_t offset;
        int32_t return_at; /* relative to the caller's stack pointer; 0: in the link register */
        int32_t fp_at;     /* likewise; 0: unchanged */
        uint16_t module;   /* index plus 1 */
        uint8_t kind;
        bool fp_at_fp; /* in place of fp_at: the caller's fp is the word at fp */
    };
    uint64_t words[2];
} rks_unwind_rule;

/* Where a process has its Python interpreter. All 0 if it has none that we can read. */
typedef struct rks_python {
    uint64_t evaluate_start; /* the function that runs bytecode */
    uint64_t evaluate_end;
    uint32_t minor_version;
} rks_python;

/* Gives a module its number, or 0. */
typedef uint32_t rks_define_fn(void *user, const rks_raw_module *module);

/* An address space. Any number of threads may use it at once. Starts as zeros, with the first five
 * members set. */
typedef struct rks_space {
    int32_t pid; /* 0 for our own */
    uint64_t tracer_address;
    rks_python python;
    rks_define_fn *define;
    void *user;

    bool stale; /* set this when a library may have been unloaded */
    bool scanning;
    bool reads_refused; /* as by the seccomp filter of some containers */
    uint32_t scan_count;
    uint32_t module_count;
    rks_module modules[RKS_MOST_MODULES];
    struct rks_cached_rule {
        uint64_t check;
        rks_unwind_rule rule;
    } rules[RKS_CACHED_RULES];
    uint64_t python_functions[RKS_PYTHON_FUNCTIONS]; /* a hash's upper half, and a number */
} rks_space;

typedef struct rks_registers {
    uint64_t pc;
    uint64_t sp;
    uint64_t fp;     /* 0 if unknown */
    uint64_t link;   /* aarch64's link register, or 0 */
    bool after_call; /* pc is a return address */
} rks_registers;

typedef struct rks_frame {
    uint64_t address; /* as in rks_raw_path */
    uint32_t module;
    uint8_t role;
    bool in_interpreter;
} rks_frame;

typedef struct rks_stack_word {
    uint64_t at;
    uint64_t value;
} rks_stack_word;

/* One thread's working memory for walks, and the result of the last. Starts as zeros. */
typedef struct rks_walk {
    rks_space *space;
    int32_t tid;
    uint64_t stack_low; /* the walking thread's own stack, or 0 */
    uint64_t stack_high;

    uint32_t frame_count;
    bool cut;
    bool at_rest;   /* it passed only calls: no signal found the thread's data half changed */
    bool in_python; /* it stopped in the interpreter */
    rks_frame frames[RKS_MOST_FRAMES]; /* the innermost first */
    /* While these words keep their values, a walk from the same registers has the same result. */
    uint32_t word_count;
    bool repeatable;
    rks_stack_word words[2 * RKS_MOST_FRAMES];

    uint64_t block_addresses[RKS_BLOCKS];
    uint8_t blocks[RKS_BLOCKS][RKS_BLOCK_BYTES];
    _Alignas(8) char scratch[RKS_WALK_SCRATCH_BYTES];
    struct rks_python_line {
        uint64_t check;
        uint32_t module;
        uint32_t line;
    } python_lines[RKS_CACHED_PYTHON_LINES];
} rks_walk;

/* Fills `frames`, without the tracer's own. It stops, cut, where Python runs bytecode. */
void rks_walk_stack(rks_walk *walk, rks_registers from);
/* Fills `frames` with the one frame at a code address. */
void rks_walk_address(rks_walk *walk, uint64_t address);
/* Continues a walk that is `in_python` with the Python functions of a PyThreadState. */
void rks_walk_python(rks_walk *walk, uint64_t thread_state);
/* For a thread in an OpenMP team: drops the frames that start the thread and run the team. */
void rks_walk_drop_team_start(rks_walk *walk);

/* Learns of new modules, and of those that are gone. False if another thread is doing so. */
bool rks_space_scan(rks_walk *walk);
/* Whether we know the layout of this CPython 3. */
bool rks_python_is_known(unsigned minor_version);

#pragma GCC visibility pop

#endif
