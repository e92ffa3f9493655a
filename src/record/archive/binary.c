#include "record/archive/binary.h"

#include "base/file.h"
#include "base/text.h"
#include "record/archive/function_names.h"
#include <elfutils/libdwelf.h>
#include <elfutils/libdwfl.h>
#include <gelf.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { MOST_STUB_SECTIONS = 4 };

struct rks_binary {
    Dwfl *session;
    Dwfl_Module *module;
    uint64_t entry;
    rks_range stubs[MOST_STUB_SECTIONS];
    size_t stub_count;
    /* The table of .eh_frame_hdr: pairs whose first half is a function's start, from `base`. */
    const uint8_t *starts;
    size_t start_count;
    uint64_t starts_base;

    rks_ranges symbols; /* the low half of a value is the symbol's index */
    bool has_symbols;
    rks_debug_info debug;
    bool has_debug;
    Dwarf_Addr debug_bias;
};

static int open_quietly(const char *path)
{
    int fd;
    uint64_t size;
    return path && rks_file_open(path, &fd, &size, NULL) == RKS_OK ? fd : -1;
}

static bool is_debug_file_of(Dwfl_Module *module, int fd)
{
    const unsigned char *wanted;
    const void *found;
    GElf_Addr address;
    int length = dwfl_module_build_id(module, &wanted, &address);
    Elf *elf = elf_begin(fd, ELF_C_READ_MMAP, NULL);
    bool is_same = elf && length > 0 && dwelf_elf_gnu_build_id(elf, &found) == length &&
                   memcmp(wanted, found, (size_t)length) == 0;
    elf_end(elf);
    return is_same;
}

/* libdw's standard search may ask a debuginfod server, which a compute node must not wait for. */
static int find_debug_file(Dwfl_Module *module, void **user, const char *name, Dwarf_Addr base,
                           const char *file, const char *link, GElf_Word crc, char **found)
{
    int fd = dwfl_build_id_find_debuginfo(module, user, name, base, file, link, crc, found);
    const char *slash = file ? strrchr(file, '/') : NULL;
    for (int tries = 0; fd < 0 && link && slash && tries < 2; tries++) {
        char *path =
            rks_format("%.*s/%s%s", (int)(slash - file), file, tries ? ".debug/" : "", link);
        fd = open_quietly(path);
        free(path);
        if (fd >= 0 && !is_debug_file_of(module, fd)) {
            close(fd);
            fd = -1;
        }
    }
    return fd;
}

static bool has_build_id(Dwfl_Module *module, const char *wanted)
{
    const unsigned char *bytes;
    GElf_Addr address;
    int length = dwfl_module_build_id(module, &bytes, &address);
    /* The recording may hold only the start of a long one. */
    for (int at = 0; *wanted; at++, wanted += 2) {
        char digits[3];
        if (at >= length) return false;
        snprintf(digits, sizeof digits, "%02x", bytes[at]);
        if (strncasecmp(digits, wanted, 2) != 0) return false;
    }
    return true;
}

static void take_function_starts(rks_binary *binary, Elf_Scn *section, uint64_t address)
{
    /* Version 1, with the encodings that every linker uses. */
    static const uint8_t usual[] = {1, 0x1B, 0x03, 0x3B};
    enum { HEAD = 12, PAIR = 8 };
    const Elf_Data *data = elf_rawdata(section, NULL);
    if (!data || !data->d_buf || data->d_size < HEAD || memcmp(data->d_buf, usual, 4) != 0) return;
    uint32_t count;
    memcpy(&count, (const uint8_t *)data->d_buf + 8, sizeof count);
    binary->starts = (const uint8_t *)data->d_buf + HEAD;
    binary->start_count = RKS_MIN(count, (data->d_size - HEAD) / PAIR);
    binary->starts_base = address;
}

static void read_sections(rks_binary *binary, Elf *elf)
{
    GElf_Ehdr file;
    size_t names;
    if (!gelf_getehdr(elf, &file) || elf_getshdrstrndx(elf, &names) != 0) return;
    binary->entry = file.e_entry;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
        GElf_Shdr header;
        const char *name =
            gelf_getshdr(section, &header) ? elf_strptr(elf, names, header.sh_name) : NULL;
        if (!name) continue;
        if (strcmp(name, ".eh_frame_hdr") == 0)
            take_function_starts(binary, section, header.sh_addr);
        if (strncmp(name, ".plt", 4) == 0 && binary->stub_count < MOST_STUB_SECTIONS)
            binary->stubs[binary->stub_count++] =
                (rks_range){header.sh_addr, header.sh_addr + header.sh_size};
    }
}

bool rks_binary_open(const char *path, const char *build_id, rks_binary **out)
{
    static const Dwfl_Callbacks callbacks = {.find_debuginfo = find_debug_file,
                                             .section_address = dwfl_offline_section_address};
    *out = NULL;
    rks_binary *binary = calloc(1, sizeof *binary);
    if (!binary || !(binary->session = dwfl_begin(&callbacks))) {
        free(binary);
        return false;
    }
    int fd = open_quietly(path);
    if (fd >= 0) binary->module = dwfl_report_elf(binary->session, path, path, fd, 0, true);
    if (fd >= 0 && !binary->module) close(fd);
    dwfl_report_end(binary->session, NULL, NULL);
    GElf_Addr bias;
    Elf *elf = binary->module ? dwfl_module_getelf(binary->module, &bias) : NULL;
    if (elf && has_build_id(binary->module, build_id)) {
        read_sections(binary, elf);
        *out = binary;
    } else {
        rks_binary_close(binary);
    }
    return true;
}

void rks_binary_close(rks_binary *binary)
{
    if (!binary) return;
    rks_debug_info_release(&binary->debug);
    dwfl_end(binary->session);
    free(binary->symbols.items);
    free(binary);
}

/* libdw searches all symbols for each address. Of several names for one function, the public one
 * is the shortest: write and not __libc_write. */
static bool index_symbols(rks_binary *binary)
{
    binary->has_symbols = true;
    int count = dwfl_module_getsymtab(binary->module);
    for (int index = 1; index < count; index++) {
        GElf_Sym symbol;
        GElf_Addr address;
        const char *name =
            dwfl_module_getsym_info(binary->module, index, &symbol, &address, NULL, NULL, NULL);
        if (!name || !*name || GELF_ST_TYPE(symbol.st_info) != STT_FUNC || symbol.st_size == 0)
            continue;
        uint64_t brevity = UINT32_MAX - (uint32_t)strcspn(name, "@");
        if (!rks_array_push(&binary->symbols, (rks_range){address, address + symbol.st_size,
                                                          brevity << 32 | (uint32_t)index}))
            return false;
    }
    rks_ranges_sort(&binary->symbols);
    return true;
}

bool rks_binary_find(rks_binary *binary, uint64_t address, bool with_lines, rks_code_place *place)
{
    if (with_lines && !binary->has_debug) {
        binary->has_debug = true;
        binary->debug.dwarf = dwfl_module_getdwarf(binary->module, &binary->debug_bias);
    }
    place->count = 0;
    place->folder = NULL;
    if ((!binary->has_symbols && !index_symbols(binary)) ||
        (with_lines && !rks_debug_info_find(&binary->debug, address - binary->debug_bias, place)))
        return false;
    rks_code_frame *frame = place->frames;
    if (place->count == 0) place->frames[place->count++] = (rks_code_frame){0};
    const rks_range *range = rks_ranges_find(&binary->symbols, address);
    if (!range) return true;
    GElf_Sym unused;
    GElf_Addr start;
    const char *symbol = dwfl_module_getsym_info(binary->module, (int)(uint32_t)range->value,
                                                 &unused, &start, NULL, NULL, NULL);
    if (symbol &&
        (!frame->symbol || rks_symbol_has_scope(symbol) || rks_symbol_is_outlined(symbol)))
        frame->symbol = symbol;
    return true;
}

static uint64_t start_at(const rks_binary *binary, size_t index)
{
    int32_t offset;
    memcpy(&offset, binary->starts + 2 * sizeof offset * index, sizeof offset);
    return binary->starts_base + (uint64_t)(int64_t)offset;
}

uint64_t rks_binary_function_start(const rks_binary *binary, uint64_t address)
{
    size_t low = 0;
    for (size_t high = binary->start_count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (start_at(binary, middle) <= address)
            low = middle + 1;
        else
            high = middle;
    }
    return low > 0 ? start_at(binary, low - 1) : address;
}

bool rks_binary_is_glue(const rks_binary *binary, uint64_t address)
{
    /* _start is a few instructions, and may be followed by code without unwinding tables. */
    enum { ENTRY_SIZE = 64 };
    for (size_t at = 0; at < binary->stub_count; at++)
        if (address >= binary->stubs[at].begin && address < binary->stubs[at].end) return true;
    return binary->entry && address - binary->entry < ENTRY_SIZE &&
           rks_binary_function_start(binary, address) == binary->entry;
}
