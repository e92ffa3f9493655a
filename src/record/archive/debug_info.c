/* libdw's own look-ups need .debug_aranges, which Clang does not write, and walk a whole unit for
 * each address. So the units are indexed here, and a unit's functions when it is first hit. */
#include "record/archive/debug_info.h"

#include "record/archive/function_names.h"
#include <dwarf.h>
#include <stdlib.h>

enum { DEEPEST_SCOPE = 64 };

typedef struct rks_debug_unit {
    Dwarf_Die die;
    bool is_indexed;
    rks_ranges function_ranges;
    RKS_ARRAY(Dwarf_Die) functions;
} rks_debug_unit;

/* Code that the linker discarded is left at address 0. */
static bool add_ranges(rks_ranges *ranges, Dwarf_Die *die, uint64_t value)
{
    Dwarf_Addr base;
    Dwarf_Addr begin;
    Dwarf_Addr end;
    for (ptrdiff_t at = 0; (at = dwarf_ranges(die, at, &base, &begin, &end)) > 0;)
        if (begin > 0 && begin < end && !rks_array_push(ranges, (rks_range){begin, end, value}))
            return false;
    return true;
}

static bool index_units(rks_debug_info *info)
{
    info->is_indexed = true;
    Dwarf_Die die;
    Dwarf_Die split;
    uint8_t type;
    for (Dwarf_CU *unit = NULL;
         dwarf_get_units(info->dwarf, unit, &unit, NULL, &type, &die, &split) == 0;) {
        if (type != DW_UT_compile && type != DW_UT_skeleton) continue;
        bool is_split = type == DW_UT_skeleton && split.addr;
        if (!rks_array_push(&info->units, (rks_debug_unit){is_split ? split : die}) ||
            !add_ranges(&info->unit_ranges, &die, info->units.count - 1))
            return false;
    }
    rks_ranges_sort(&info->unit_ranges);
    return true;
}

static bool may_hold_functions(int tag)
{
    return tag == DW_TAG_subprogram || tag == DW_TAG_namespace || tag == DW_TAG_module ||
           tag == DW_TAG_lexical_block || tag == DW_TAG_structure_type || tag == DW_TAG_class_type;
}

static bool index_functions(rks_debug_unit *unit)
{
    unit->is_indexed = true;
    Dwarf_Die path[DEEPEST_SCOPE];
    size_t depth = dwarf_child(&unit->die, &path[0]) == 0;
    while (depth > 0) {
        Dwarf_Die *die = &path[depth - 1];
        int tag = dwarf_tag(die);
        size_t before = unit->function_ranges.count;
        if (tag == DW_TAG_subprogram &&
            (!rks_array_reserve(&unit->functions, 1) ||
             !add_ranges(&unit->function_ranges, die, unit->functions.count)))
            return false;
        if (unit->function_ranges.count > before)
            unit->functions.items[unit->functions.count++] = *die;
        if (may_hold_functions(tag) && depth < DEEPEST_SCOPE &&
            dwarf_child(die, &path[depth]) == 0) {
            depth++;
            continue;
        }
        while (depth > 0 && dwarf_siblingof(&path[depth - 1], &path[depth - 1]) != 0)
            depth--;
    }
    rks_ranges_sort(&unit->function_ranges);
    return true;
}

static const char *text_of(Dwarf_Die *die, unsigned name)
{
    Dwarf_Attribute attribute;
    return dwarf_formstring(dwarf_attr_integrate(die, name, &attribute));
}

static uint32_t number_of(Dwarf_Die *die, unsigned name)
{
    Dwarf_Attribute attribute;
    Dwarf_Word value;
    return dwarf_formudata(dwarf_attr_integrate(die, name, &attribute), &value) == 0
               ? (uint32_t)value
               : 0;
}

/* Unlike dwarf_decl_file() of libdw 0.188, this takes file 0, which DWARF 5 allows. */
static const char *file_of(Dwarf_Die *die, unsigned name)
{
    Dwarf_Attribute attribute;
    Dwarf_Word index;
    Dwarf_Die unit;
    Dwarf_Files *files;
    Dwarf_Half version;
    if (dwarf_formudata(dwarf_attr_integrate(die, name, &attribute), &index) != 0 ||
        !dwarf_cu_die(attribute.cu, &unit, &version, NULL, NULL, NULL, NULL, NULL) ||
        (index == 0 && version < 5) || dwarf_getsrcfiles(&unit, &files, NULL) != 0)
        return NULL;
    return dwarf_filesrc(files, index, NULL, NULL);
}

static rks_code_frame frame_of(Dwarf_Die *function)
{
    const char *symbol = text_of(function, DW_AT_linkage_name);
    if (!symbol) symbol = text_of(function, DW_AT_MIPS_linkage_name);
    if (!symbol || !rks_symbol_has_scope(symbol)) symbol = text_of(function, DW_AT_name);
    return (rks_code_frame){symbol, file_of(function, DW_AT_decl_file),
                            number_of(function, DW_AT_decl_line)};
}

static bool enter_scope_at(Dwarf_Die *scope, uint64_t address)
{
    Dwarf_Die child;
    for (int missing = dwarf_child(scope, &child); !missing;
         missing = dwarf_siblingof(&child, &child)) {
        int tag = dwarf_tag(&child);
        if ((tag == DW_TAG_inlined_subroutine || tag == DW_TAG_lexical_block) &&
            dwarf_haspc(&child, address) > 0) {
            *scope = child;
            return true;
        }
    }
    return false;
}

static void describe(rks_debug_unit *unit, Dwarf_Die scope, uint64_t address, rks_code_place *place)
{
    rks_code_frame *frame = place->frames;
    *frame = frame_of(&scope);
    for (place->count = 1; enter_scope_at(&scope, address);) {
        if (dwarf_tag(&scope) != DW_TAG_inlined_subroutine) continue;
        frame->at_file = file_of(&scope, DW_AT_call_file);
        frame->at_line = number_of(&scope, DW_AT_call_line);
        if (place->count == RKS_MOST_INLINED) return;
        frame = &place->frames[place->count++];
        *frame = frame_of(&scope);
    }
    Dwarf_Line *line = dwarf_getsrc_die(&unit->die, address);
    int number;
    if (!line || dwarf_lineno(line, &number) != 0) return;
    frame->at_file = dwarf_linesrc(line, NULL, NULL);
    frame->at_line = (uint32_t)number;
}

bool rks_debug_info_find(rks_debug_info *info, uint64_t address, rks_code_place *place)
{
    place->count = 0;
    place->folder = NULL;
    if (!info->dwarf) return true;
    if (!info->is_indexed && !index_units(info)) return false;
    const rks_range *range = rks_ranges_find(&info->unit_ranges, address);
    if (!range) return true;
    rks_debug_unit *unit = &info->units.items[range->value];
    if (!unit->is_indexed && !index_functions(unit)) return false;
    place->folder = text_of(&unit->die, DW_AT_comp_dir);
    range = rks_ranges_find(&unit->function_ranges, address);
    if (range) describe(unit, unit->functions.items[range->value], address, place);
    return true;
}

void rks_debug_info_release(rks_debug_info *info)
{
    for (size_t at = 0; at < info->units.count; at++) {
        free(info->units.items[at].function_ranges.items);
        free(info->units.items[at].functions.items);
    }
    free(info->units.items);
    free(info->unit_ranges.items);
}
