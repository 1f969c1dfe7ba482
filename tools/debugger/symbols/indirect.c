#include "debugger/symbols/indirect.h"

#include <dwarf.h>
#include <string.h>

#include "common/cli.h"
#include "debugger/symbols/leb128.h"
#include "util/array.h"

#define SUFFIX ".managed"
#define REFERENCE_BYTES 4

/* The address of the symbol whose name is the first `length` bytes of `name`, or 0. */
static uint64_t address_of(const struct image *image, Elf_Data *symbols, size_t names_index, const char *name,
                           size_t length)
{
    GElf_Sym symbol;

    for (int i = 0; gelf_getsym(symbols, i, &symbol); i++) {
        const char *other = elf_strptr(image->elf, names_index, symbol.st_name);
        if (other && strncmp(other, name, length) == 0 && !other[length])
            return symbol.st_value;
    }
    return 0;
}

static void rewrite_abbreviation(struct reader *reader)
{
    bool is_variable = read_leb128(reader) == DW_TAG_variable;
    bool is_external = false;
    uint8_t *type_form = NULL;

    skip(reader, 1); /* Whether it has children. */
    for (;;) {
        uint64_t name = read_leb128(reader);
        uint8_t *at = reader->at;
        uint64_t form = read_leb128(reader);
        if (!name)
            break;
        if (form == DW_FORM_implicit_const)
            read_leb128(reader);
        is_external |= name == DW_AT_external;
        if (name == DW_AT_type && form == DW_FORM_ref4)
            type_form = at;
    }
    if (is_variable && is_external && type_form)
        *type_form = DW_FORM_ref_udata;
}

struct indirect_variables indirect_prepare(struct image *image, Elf_Data *symbols, size_t names_index)
{
    struct indirect_variables variables = {.image = image};
    size_t capacity = 0;
    GElf_Shdr info, table;
    GElf_Sym symbol;

    for (int i = 0; gelf_getsym(symbols, i, &symbol); i++) {
        const char *name = elf_strptr(image->elf, names_index, symbol.st_name);
        const char *suffix = name ? strrchr(name, '.') : NULL;
        if (!suffix || strcmp(suffix, SUFFIX) != 0)
            continue;
        cli_require_memory(ARRAY_RESERVE(variables.items, capacity, variables.count + 1));
        variables.items[variables.count++] =
            (struct indirect_variable){address_of(image, symbols, names_index, name, suffix - name), symbol.st_value};
    }
    if (!variables.count || !image_find_section(image, ".debug_abbrev", &table) ||
        !image_find_section(image, ".debug_info", &info) || !fits_leb128(info.sh_size, REFERENCE_BYTES))
        return variables;

    struct reader reader = {image->bytes + table.sh_offset, image->bytes + table.sh_offset + table.sh_size};
    while (reader.at < reader.end) {
        /* A code of 0 ends a unit's table. */
        if (read_leb128(&reader))
            rewrite_abbreviation(&reader);
    }
    variables.has_new_forms = true;
    return variables;
}

/* The copy of the address with which the variable's location starts, or NULL. */
static uint8_t *address_in(const struct image *image, Dwarf_Die *variable, const struct expression *location)
{
    Dwarf_Attribute attribute, indexed;
    Dwarf_Op *operations;
    size_t count;

    if (!dwarf_attr(variable, DW_AT_location, &attribute) || dwarf_getlocation(&attribute, &operations, &count) != 0 ||
        count == 0)
        return NULL;
    if (operations->atom == DW_OP_addr && (size_t)(location->end - location->start) > sizeof(uint64_t))
        return location->start + 1;
    if (operations->atom == DW_OP_addrx && dwarf_getlocation_attr(&attribute, operations, &indexed) == 0)
        return image_copy_of(image, indexed.valp, sizeof(uint64_t));
    return NULL;
}

/* Makes the address of a __managed__ variable that of its pointer. False for any other address. */
static bool redirect(const struct indirect_variables *variables, uint8_t *address)
{
    uint64_t given;

    memcpy(&given, address, sizeof(given));
    for (const struct indirect_variable *item = variables->items; item < variables->items + variables->count; item++) {
        if (item->pointer_address && (given == item->initial_address || given == item->pointer_address)) {
            memcpy(address, &item->pointer_address, sizeof(given));
            return true;
        }
    }
    return false;
}

/* The copy of the variable's reference to its type, if rewrite_abbreviation() has changed its form. */
static uint8_t *changed_reference(const struct indirect_variables *variables, Dwarf_Die *variable)
{
    Dwarf_Attribute type;

    if (!variables->has_new_forms || !dwarf_hasattr(variable, DW_AT_external) ||
        !dwarf_attr(variable, DW_AT_type, &type) || dwarf_whatform(&type) != DW_FORM_ref4)
        return NULL;
    return image_copy_of(variables->image, type.valp, REFERENCE_BYTES);
}

void indirect_rewrite(const struct indirect_variables *variables, Dwarf_Die *entry, const struct expression *location)
{
    if (!variables->count || dwarf_tag(entry) != DW_TAG_variable)
        return;
    uint8_t *reference = changed_reference(variables, entry);
    uint32_t type = 0;

    if (reference) {
        memcpy(&type, reference, sizeof(type));
        write_leb128(reference, reference + REFERENCE_BYTES, type);
    }
    uint8_t *address = location ? address_in(variables->image, entry, location) : NULL;
    if (!address || !redirect(variables, address))
        return;
    size_t length = location->end - location->start;
    if (!reference || location->counted - reference < REFERENCE_BYTES || !fits_leb128(type, REFERENCE_BYTES - 1) ||
        !fits_leb128(length + 1, 1) || *location->counted != length) {
        expression_empty(location);
        return;
    }
    uint8_t *rest = reference + REFERENCE_BYTES;
    write_leb128(reference, rest - 1, type);
    *location->counted = length + 1;
    memmove(rest - 1, rest, location->end - rest);
    location->end[-1] = DW_OP_deref;
}
