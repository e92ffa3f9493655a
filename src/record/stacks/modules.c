/* The code in an address space, from /proc/PID/maps and the ELF headers in memory. The loader's own
 * list would need its lock, which the interrupted thread may hold. */
#include "record/stacks/internal.h"
#include <elf.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { MOST_BUILD_ID_BYTES = 40, MOST_SEGMENTS = 64 };

typedef struct mapping {
    uint64_t start;
    uint64_t end;
    uint64_t offset;
    uint64_t inode;
    bool executable;
    char *file;
} mapping;

typedef struct scan {
    rks_walk *walk;
    mapping header; /* the last mapping of a file's first page */
} scan;

const rks_module *rks_module_at(const rks_space *space, uint64_t address)
{
    uint32_t count = __atomic_load_n(&space->module_count, __ATOMIC_ACQUIRE);
    for (const rks_module *module = space->modules; module < space->modules + count; module++)
        if (address >= module->start && address < module->end && !module->unloaded) return module;
    return NULL;
}

static uint64_t take_number(char **text, unsigned base)
{
    uint64_t value = 0;
    for (; (**text >= '0' && **text <= '9') || (**text >= 'a' && **text <= 'f'); ++*text)
        value = value * base + (uint64_t)(**text <= '9' ? **text - '0' : **text - 'a' + 10);
    if (**text) ++*text;
    return value;
}

/* As in "7f00-7f80 r-xp 00002000 fe:01 1234     /usr/lib/libm.so.6". */
static mapping parse_line(char *line)
{
    static const char deleted[] = " (deleted)";
    mapping found = {0};
    found.start = take_number(&line, 16);
    found.end = take_number(&line, 16);
    if (strnlen(line, 5) < 5) return found;
    found.executable = line[2] == 'x';
    line += 5;
    found.offset = take_number(&line, 16);
    take_number(&line, 16);
    take_number(&line, 16);
    found.inode = take_number(&line, 10);
    found.file = line + strspn(line, " ");
    size_t length = strlen(found.file);
    if (length >= sizeof deleted && !strcmp(found.file + length - strlen(deleted), deleted))
        found.file[length - strlen(deleted)] = '\0';
    return found;
}

static void read_build_id(rks_walk *walk, uint64_t at, const Elf64_Phdr *notes, char *hex)
{
    uint64_t unit = notes->p_align == 8 ? 8 : 4;
    Elf64_Nhdr note;
    for (uint64_t end = at + notes->p_filesz;
         at < end && rks_read_memory(walk, at, &note, sizeof note);) {
        uint64_t content = (at + sizeof note + note.n_namesz + unit - 1) / unit * unit;
        uint8_t id[MOST_BUILD_ID_BYTES];
        if (note.n_type == NT_GNU_BUILD_ID && note.n_namesz == sizeof "GNU" &&
            note.n_descsz <= sizeof id && rks_read_memory(walk, content, id, note.n_descsz)) {
            for (size_t i = 0; i < note.n_descsz; i++) {
                *hex++ = "0123456789abcdef"[id[i] >> 4];
                *hex++ = "0123456789abcdef"[id[i] & 15];
            }
            *hex = '\0';
            return;
        }
        at = (content + note.n_descsz + unit - 1) / unit * unit;
    }
}

static bool read_headers(rks_walk *walk, uint64_t at, rks_module *module, char *build_id)
{
    Elf64_Ehdr header;
    if (!rks_read_memory(walk, at, &header, sizeof header) ||
        memcmp(header.e_ident, ELFMAG, SELFMAG) != 0 || header.e_phnum > MOST_SEGMENTS)
        return false;
    bool placed = false;
    for (unsigned i = 0; i < header.e_phnum; i++) {
        Elf64_Phdr segment;
        if (!rks_read_memory(walk, at + header.e_phoff + i * sizeof segment, &segment,
                             sizeof segment))
            return false;
        if (segment.p_type == PT_LOAD && !placed) {
            module->bias = at - (segment.p_vaddr - segment.p_offset);
            placed = true;
        }
        if (segment.p_type == PT_GNU_EH_FRAME && placed)
            module->frame_index = module->bias + segment.p_vaddr;
        if (segment.p_type == PT_NOTE && placed)
            read_build_id(walk, module->bias + segment.p_vaddr, &segment, build_id);
    }
    return placed;
}

static rks_module_role role_of(const rks_space *space, const mapping *code)
{
    static const char *const runtimes[] = {"libgomp.", "libgomp-", "libomp.", "libomp-",
                                           "libiomp5"};
    if (space->tracer_address >= code->start && space->tracer_address < code->end)
        return RKS_MODULE_TRACER;
    const char *slash = strrchr(code->file, '/');
    for (size_t i = 0; slash && i < sizeof runtimes / sizeof *runtimes; i++)
        if (strncmp(slash + 1, runtimes[i], strlen(runtimes[i])) == 0) return RKS_MODULE_OPENMP;
    return RKS_MODULE_PLAIN;
}

static void add_module(rks_walk *walk, const mapping *code, const mapping *header)
{
    rks_space *space = walk->space;
    rks_module module = {code->start, code->end, code->inode, .role = role_of(space, code)};
    char build_id[2 * MOST_BUILD_ID_BYTES + 1] = "";
    if (*code->file && header->inode == code->inode &&
        read_headers(walk, header->start, &module, build_id))
        module.number =
            space->define(space->user, &(rks_raw_module){RKS_RAW_ELF, code->file, build_id});
    space->modules[space->module_count] = module;
    __atomic_store_n(&space->module_count, space->module_count + 1, __ATOMIC_RELEASE);
}

static void note_line(scan *run, char *line)
{
    rks_space *space = run->walk->space;
    mapping code = parse_line(line);
    if (code.file && *code.file && code.offset == 0) {
        /* Linkers that pack segments tightly map the first page more than once. */
        bool again = code.inode && code.inode == run->header.inode && code.start == run->header.end;
        if (again)
            run->header.end = code.end;
        else
            run->header = code;
    }
    if (!code.executable) return;
    uint32_t index = 0;
    for (const rks_module *known = space->modules; index < space->module_count; index++, known++)
        if (known->start == code.start && known->end == code.end && known->inode == code.inode)
            break;
    if (index == RKS_MOST_MODULES) return;
    if (index == space->module_count) add_module(run->walk, &code, &run->header);
    space->modules[index].last_scan = space->scan_count;
}

static bool read_lines(scan *run, int fd)
{
    char *text = run->walk->scratch;
    size_t held = 0;
    for (;;) {
        long got = syscall(SYS_read, fd, text + held, RKS_WALK_SCRATCH_BYTES - held);
        if (got <= 0) return got == 0;
        char *line = text;
        char *stop = text + held + got;
        for (char *end; (end = memchr(line, '\n', (size_t)(stop - line))); line = end + 1) {
            *end = '\0';
            note_line(run, line);
        }
        held = (size_t)(stop - line) % RKS_WALK_SCRATCH_BYTES;
        memmove(text, line, held);
    }
}

bool rks_space_scan(rks_walk *walk)
{
    rks_space *space = walk->space;
    char path[32] = "/proc/self/maps";
    if (space->pid) (void)snprintf(path, sizeof path, "/proc/%d/maps", walk->tid);
    if (__atomic_exchange_n(&space->scanning, true, __ATOMIC_ACQUIRE)) return false;
    rks_forget_memory(walk);
    scan run = {walk};
    space->scan_count++;
    int fd = (int)syscall(SYS_openat, AT_FDCWD, path, O_RDONLY | O_CLOEXEC);
    if (fd >= 0 && read_lines(&run, fd) && run.header.start)
        for (uint32_t i = 0; i < space->module_count; i++)
            space->modules[i].unloaded = space->modules[i].last_scan != space->scan_count;
    if (fd >= 0) syscall(SYS_close, fd);
    __atomic_store_n(&space->scanning, false, __ATOMIC_RELEASE);
    return true;
}
