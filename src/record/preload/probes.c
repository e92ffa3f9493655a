/* We must export wrappers for HDF5, MPI and others before we know whether the program will load
 * them. A program that probes for such a function with a weak reference would find the wrapper, and
 * take a path that it never takes when it is not recorded. The loader binds those references before
 * any of our code runs, so we set them back to NULL at start-up.
 *
 * dlsym() and the libraries that are loaded later still find the wrappers. Hiding them there would
 * take a wrapper of dlsym(), which sanitizers and allocators call before they can serve its calls.
 *
 * The objects' hash tables are read directly, because dlsym() must not be called while
 * dl_iterate_phdr() keeps other threads from unloading them. */
#include "record/preload/probes.h"

#include "record/preload/process.h"
#include "record/preload/system_calls.h"
#include <fcntl.h>
#include <link.h>
#include <string.h>

#ifdef __x86_64__

/* An entry of the object's dynamic section, or NULL. */
static const Elf64_Dyn *dynamic_entry(const struct dl_phdr_info *object, int64_t tag)
{
    for (const Elf64_Phdr *at = object->dlpi_phdr; at < object->dlpi_phdr + object->dlpi_phnum;
         at++) {
        if (at->p_type != PT_DYNAMIC) continue;
        const Elf64_Dyn *entry = rks_pointer((long)(object->dlpi_addr + at->p_vaddr));
        for (; entry->d_tag != DT_NULL; entry++)
            if (entry->d_tag == tag) return entry;
    }
    return NULL;
}

static uint64_t number_of(const struct dl_phdr_info *object, int64_t tag)
{
    const Elf64_Dyn *entry = dynamic_entry(object, tag);
    return entry ? entry->d_un.d_val : 0;
}

/* The loader has added the object's base, unless the section is read-only. */
static const void *table_of(const struct dl_phdr_info *object, int64_t tag)
{
    uint64_t address = number_of(object, tag);
    if (address && address < object->dlpi_addr) address += object->dlpi_addr;
    return rks_pointer((long)address);
}

/* Narrows the symbols that can be `name` to one chain of the GNU hash table. */
static void find_chain(const uint32_t *table, const char *name, uint32_t *first, uint32_t *end)
{
    uint32_t bucket_count = table[0];
    uint32_t first_hashed = table[1];
    const uint32_t *buckets = table + 4 + 2 * (size_t)table[2]; /* after the Bloom filter */
    const uint32_t *hashes = buckets + bucket_count;
    uint32_t hash = 5381;
    for (; *name; name++)
        hash = hash * 33 + (unsigned char)*name;
    *first = *end = bucket_count ? buckets[hash % bucket_count] : 0;
    for (bool is_last = *first == 0; !is_last; ++*end)
        is_last = hashes[*end - first_hashed] & 1;
}

static bool defines(const struct dl_phdr_info *object, const char *name)
{
    const Elf64_Sym *symbols = table_of(object, DT_SYMTAB);
    const char *names = table_of(object, DT_STRTAB);
    const uint32_t *gnu_table = table_of(object, DT_GNU_HASH);
    const uint32_t *old_table = gnu_table ? NULL : table_of(object, DT_HASH);
    uint32_t at = 0;
    uint32_t end = old_table ? old_table[1] : 0;
    if (gnu_table) find_chain(gnu_table, name, &at, &end);
    for (; symbols && names && at < end; at++)
        if (symbols[at].st_shndx != SHN_UNDEF && strcmp(names + symbols[at].st_name, name) == 0)
            return true;
    return false;
}

static bool is_ours(const struct dl_phdr_info *object)
{
    return strncmp(basename(object->dlpi_name), "librankscope-", strlen("librankscope-")) == 0;
}

static int ours_defines(struct dl_phdr_info *object, size_t size, void *name)
{
    (void)size;
    return is_ours(object) && defines(object, name);
}

static int other_defines(struct dl_phdr_info *object, size_t size, void *name)
{
    (void)size;
    return !is_ours(object) && defines(object, name);
}

/* Whether `name` is a wrapper with nothing behind it. Two kinds of names are meant to be found. */
static bool is_empty_wrapper(const char *name)
{
    return strncmp(name, "rks_", strlen("rks_")) != 0 && strcmp(name, "ompt_start_tool") != 0 &&
           dl_iterate_phdr(ours_defines, (void *)name) &&
           !dl_iterate_phdr(other_defines, (void *)name);
}

/* The place is usually read-only by now. Changing that would race with the loader. */
static void clear(const uint64_t *place)
{
    const uint64_t nothing = 0;
    long fd = rks_syscall(SYS_openat, AT_FDCWD, "/proc/self/mem", O_WRONLY | O_CLOEXEC);
    if (fd < 0) return;
    rks_syscall(SYS_pwrite64, fd, &nothing, sizeof nothing, place);
    rks_syscall(SYS_close, fd);
}

static int clear_in(struct dl_phdr_info *object, size_t size, void *user)
{
    (void)size;
    (void)user;
    const Elf64_Sym *symbols = table_of(object, DT_SYMTAB);
    const char *names = table_of(object, DT_STRTAB);
    const Elf64_Rela *relocations = table_of(object, DT_RELA);
    if (is_ours(object) || !symbols || !names || !relocations) return 0;
    size_t count = number_of(object, DT_RELASZ) / sizeof *relocations;
    /* The relative ones come first, and have no symbol. */
    for (size_t i = number_of(object, DT_RELACOUNT); i < count; i++) {
        uint64_t type = ELF64_R_TYPE(relocations[i].r_info);
        const Elf64_Sym *symbol = &symbols[ELF64_R_SYM(relocations[i].r_info)];
        if ((type != R_X86_64_GLOB_DAT && type != R_X86_64_64) || symbol->st_shndx != SHN_UNDEF ||
            ELF64_ST_BIND(symbol->st_info) != STB_WEAK)
            continue;
        const uint64_t *place = rks_pointer((long)(object->dlpi_addr + relocations[i].r_offset));
        if (*place && is_empty_wrapper(names + symbol->st_name)) clear(place);
    }
    return 0;
}

void rks_clear_weak_references(void)
{
    dl_iterate_phdr(clear_in, NULL);
}

#else

void rks_clear_weak_references(void)
{
}

#endif
