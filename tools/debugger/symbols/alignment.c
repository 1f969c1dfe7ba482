#include "debugger/symbols/alignment.h"

#include <dwarf.h>

/* Damaged types may contain themselves. */
#define MAX_DEPTH 64
#define MAX_VISITS 10000

struct search {
    unsigned depth;
    unsigned visits;
};

static uint64_t alignment_of(Dwarf_Die *entry, struct search *search);

static Dwarf_Word number_of(Dwarf_Die *entry, unsigned name)
{
    Dwarf_Attribute attribute;
    Dwarf_Word number = 0;

    dwarf_formudata(dwarf_attr_integrate(entry, name, &attribute), &number);
    return number;
}

/* A structure is as aligned as its members, unless it is packed. Only its size and their offsets show that. */
static uint64_t alignment_of_members(Dwarf_Die *type, struct search *search)
{
    uint64_t size = number_of(type, DW_AT_byte_size);
    uint64_t largest = 1;
    Dwarf_Die member;

    if (size % (UINT64_C(2) * WIDEST_ACCESS))
        return 1;
    if (dwarf_hasattr(type, DW_AT_declaration))
        return 0;
    for (int end = dwarf_child(type, &member); !end; end = dwarf_siblingof(&member, &member)) {
        int tag = dwarf_tag(&member);
        if ((tag != DW_TAG_member && tag != DW_TAG_inheritance) || dwarf_hasattr(&member, DW_AT_declaration))
            continue;
        uint64_t alignment = alignment_of(&member, search);
        if (!alignment)
            return 0;
        if (alignment > largest && (size | number_of(&member, DW_AT_data_member_location)) % alignment == 0)
            largest = alignment;
    }
    return largest;
}

static uint64_t implied_alignment(Dwarf_Die *entry, struct search *search)
{
    Dwarf_Attribute attribute;
    Dwarf_Word size;
    Dwarf_Die type;

    if (dwarf_hasattr(entry, DW_AT_GNU_vector))
        return dwarf_aggregate_size(entry, &size) == 0 ? size : 0;
    switch (dwarf_tag(entry)) {
    case DW_TAG_structure_type:
    case DW_TAG_class_type:
    case DW_TAG_union_type:
        return alignment_of_members(entry, search);
    case DW_TAG_base_type:
    case DW_TAG_enumeration_type:
    case DW_TAG_pointer_type:
    case DW_TAG_ptr_to_member_type:
    case DW_TAG_reference_type:
    case DW_TAG_rvalue_reference_type:
    case DW_TAG_unspecified_type:
        return 1;
    default:
        return dwarf_formref_die(dwarf_attr_integrate(entry, DW_AT_type, &attribute), &type)
                   ? alignment_of(&type, search)
                   : 0;
    }
}

static uint64_t alignment_of(Dwarf_Die *entry, struct search *search)
{
    uint64_t alignment = number_of(entry, DW_AT_alignment);

    if (!alignment && search->depth < MAX_DEPTH && search->visits++ < MAX_VISITS) {
        search->depth++;
        alignment = implied_alignment(entry, search);
        search->depth--;
    }
    return alignment <= UINT16_MAX ? alignment : 0;
}

uint64_t alignment_of_variable(Dwarf_Die *variable)
{
    return alignment_of(variable, &(struct search){0});
}
