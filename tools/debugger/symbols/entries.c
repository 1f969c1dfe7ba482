#include "debugger/symbols/entries.h"

#include <dwarf.h>
#include <stdlib.h>
#include <string.h>

#include "common/cli.h"
#include "debugger/symbols/alignment.h"
#include "debugger/symbols/builtins.h"
#include "debugger/symbols/indirect.h"
#include "debugger/symbols/shared_memory.h"
#include "util/array.h"

#define MAX_NESTING 200
#define PRODUCER "clang version "
/* shared_memory.c knows the rules by which clang has packed shared memory since this release. */
#define FIRST_KNOWN_CLANG 17

struct walk {
    struct image *image;
    struct shared_variables shared;
    struct indirect_variables indirect;
    bool knows_packing;
};

static const char *string_of(Dwarf_Die *entry, unsigned name)
{
    Dwarf_Attribute attribute;

    return dwarf_formstring(dwarf_attr_integrate(entry, name, &attribute));
}

static bool find_expression(const struct walk *walk, Dwarf_Die *entry, unsigned name, struct expression *expression)
{
    const struct image *image = walk->image;
    Dwarf_Attribute attribute;

    if (!dwarf_attr(entry, name, &attribute) || dwarf_whatform(&attribute) != DW_FORM_exprloc)
        return false;
    uint8_t *counted = image_copy_of(image, attribute.valp, 1);
    return counted && expression_open(counted, image->bytes + image->original_size, expression);
}

/* gdb finds the end of a prologue by the line table only if the producer's name starts with "clang". */
static void rewrite_producer(struct walk *walk, Dwarf_Die *unit)
{
    const char *producer = string_of(unit, DW_AT_producer);
    const char *name = producer ? strstr(producer, PRODUCER) : NULL;
    uint8_t *copy = name ? image_copy_of(walk->image, producer, strlen(producer) + 1) : NULL;

    walk->knows_packing = name && strtol(name + strlen(PRODUCER), NULL, 10) >= FIRST_KNOWN_CLANG;
    if (copy)
        memcpy(copy, name, strlen(name) + 1);
}

/* The symbol of a static variable of a function, as the Itanium ABI spells it. */
static char *local_symbol(const struct image *image, Dwarf_Die *function, const char *name)
{
    const char *mangled = string_of(function, DW_AT_linkage_name);
    const char *plain = string_of(function, DW_AT_name);

    if (mangled && strncmp(mangled, "_Z", 2) == 0)
        return cli_format("_ZZ%sE%zu%s", mangled + 2, strlen(name), name);
    if (plain)
        return cli_format("_ZZ%zu%sE%zu%s", strlen(plain), plain, strlen(name), name);

    /* The entry of an inlined function may have no name, but the variable's symbol is still in the table. */
    char *ending = cli_format("E%zu%s", strlen(name), name);
    GElf_Shdr strings;
    const char *table = image_find_section(image, ".strtab", &strings) ? (const char *)image->original : NULL;
    const char *found = table ? memmem(table + strings.sh_offset, strings.sh_size, ending, strlen(ending) + 1) : NULL;
    if (!found)
        return ending;
    while (found > table + strings.sh_offset && found[-1])
        found--;
    free(ending);
    return cli_format("%s", found);
}

static void add_shared_variable(struct walk *walk, Dwarf_Die *entry, Dwarf_Die *function, struct expression location)
{
    struct shared_variable variable = {.location = location, .scope = SHARED_IN_FILE};
    const char *name = string_of(entry, DW_AT_name);
    const char *symbol = string_of(entry, DW_AT_linkage_name);
    Dwarf_Attribute attribute;
    Dwarf_Die type;

    if (!walk->knows_packing || !name) {
        expression_empty(&location);
        return;
    }
    if (dwarf_formref_die(dwarf_attr_integrate(entry, DW_AT_type, &attribute), &type) &&
        dwarf_aggregate_size(&type, &variable.size) == 0 && variable.size <= UINT32_MAX)
        variable.alignment = alignment_of_variable(entry);
    if (function) {
        const char *owner = string_of(function, DW_AT_linkage_name);
        owner = owner ? owner : string_of(function, DW_AT_name);
        variable.kernel = owner ? co_object_find_kernel(walk->image->object, owner) : NULL;
        variable.scope = dwarf_hasattr(function, DW_AT_low_pc) ? SHARED_IN_CALLED_FUNCTION : SHARED_IN_INLINED_FUNCTION;
        variable.scope = variable.kernel ? SHARED_IN_KERNEL : variable.scope;
    }
    variable.symbol =
        function && !symbol ? local_symbol(walk->image, function, name) : cli_format("%s", symbol ? symbol : name);
    cli_require_memory(ARRAY_RESERVE(walk->shared.items, walk->shared.capacity, walk->shared.count + 1));
    walk->shared.items[walk->shared.count++] = variable;
}

/*
 * Headers may declare threadIdx and its like as empty objects, which would hide the ones that builtins.c adds. Other
 * entries of that name share its string, so this makes the entry refer to another one.
 */
static void hide_builtin(const struct walk *walk, Dwarf_Die *variable)
{
    Dwarf_Attribute attribute;
    const char *name = dwarf_formstring(dwarf_attr(variable, DW_AT_name, &attribute));
    uint32_t offset;

    if (!name || !builtins_include(name))
        return;
    unsigned form = dwarf_whatform(&attribute);
    bool is_index = form >= DW_FORM_strx1 && form <= DW_FORM_strx4;
    size_t size = is_index ? form - DW_FORM_strx1 + 1 : sizeof(offset);
    uint8_t *copy = image_copy_of(walk->image, attribute.valp, size);

    if (copy && is_index) {
        /* A unit's first string is the compiler's name and version, which no expression can name. */
        memset(copy, 0, size);
    } else if (copy && form == DW_FORM_strp) {
        /* The name's terminator is an empty string. */
        memcpy(&offset, copy, size);
        offset += strlen(name);
        memcpy(copy, &offset, size);
    }
}

static void rewrite_children(struct walk *walk, Dwarf_Die *parent, Dwarf_Die *function, unsigned depth)
{
    struct expression expression;
    Dwarf_Die entry;

    for (int end = depth < MAX_NESTING ? dwarf_child(parent, &entry) : 1; !end; end = dwarf_siblingof(&entry, &entry)) {
        if (depth == 0 && dwarf_tag(&entry) == DW_TAG_variable)
            hide_builtin(walk, &entry);
        if (find_expression(walk, &entry, DW_AT_frame_base, &expression))
            expression_rewrite_frame_base(&expression);
        bool has_location = find_expression(walk, &entry, DW_AT_location, &expression);
        if (has_location) {
            if (expression_is_shared_variable(&expression))
                add_shared_variable(walk, &entry, function, expression);
            else
                expression_rewrite(&expression);
        }
        indirect_rewrite(&walk->indirect, &entry, has_location ? &expression : NULL);
        rewrite_children(walk, &entry, dwarf_tag(&entry) == DW_TAG_subprogram ? &entry : function, depth + 1);
    }
}

void entries_rewrite(struct image *image, Elf_Data *symbols, size_t names_index)
{
    struct walk walk = {.image = image, .indirect = indirect_prepare(image, symbols, names_index)};
    Dwarf_Die unit;

    for (Dwarf_CU *at = NULL; dwarf_get_units(image->dwarf, at, &at, NULL, NULL, &unit, NULL) == 0;) {
        rewrite_producer(&walk, &unit);
        rewrite_children(&walk, &unit, NULL, 0);
    }
    shared_variables_place(&walk.shared, image->object);
    expression_rewrite_lists(image);
    free(walk.indirect.items);
}
