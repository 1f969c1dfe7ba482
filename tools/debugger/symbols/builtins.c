#include "debugger/symbols/builtins.h"

#include <dwarf.h>
#include <stddef.h>
#include <string.h>

#include "debugger/stage.h"

enum abbreviation {
    END,
    UNIT,
    BASE_TYPE,
    POINTER,
    STRUCTURE,
    MEMBER,
    VARIABLE,
    FUNCTION,
};

enum type {
    TYPE_UNSIGNED,
    TYPE_INT,
    TYPE_POINTER,
    TYPE_INDEX,
    TYPE_COUNT,
};

static const struct {
    const char *name;
    enum type type;
    size_t offset;
} variables[] = {
    {"threadIdx", TYPE_INDEX, offsetof(struct stage, thread_index)},
    {"blockIdx", TYPE_INDEX, offsetof(struct stage, launch.block_index)},
    {"blockDim", TYPE_INDEX, offsetof(struct stage, launch.block_size)},
    {"gridDim", TYPE_INDEX, offsetof(struct stage, launch.grid_size)},
    {"warpSize", TYPE_INT, offsetof(struct stage, launch.wave_size)},
    {"__shared_memory", TYPE_POINTER, offsetof(struct stage, launch.shared_memory)},
    {"__dynamic_shared_memory", TYPE_POINTER, offsetof(struct stage, launch.dynamic_shared_memory)},
};

#define VARIABLE_COUNT (sizeof(variables) / sizeof(*variables))
#define NAME DW_AT_name, DW_FORM_string
#define SIZE DW_AT_byte_size, DW_FORM_data1
#define RANGE DW_AT_low_pc, DW_FORM_addr, DW_AT_high_pc, DW_FORM_data1
#define TYPE DW_AT_type, DW_FORM_ref4

/* clang-format off */
static const uint8_t abbreviations[] = {
    UNIT,      DW_TAG_compile_unit,   1, NAME, RANGE, DW_AT_language, DW_FORM_data1, 0, 0,
    FUNCTION,  DW_TAG_subprogram,     0, NAME, RANGE, 0, 0,
    BASE_TYPE, DW_TAG_base_type,      0, NAME, SIZE, DW_AT_encoding, DW_FORM_data1, 0, 0,
    POINTER,   DW_TAG_pointer_type,   0, SIZE, 0, 0,
    STRUCTURE, DW_TAG_structure_type, 1, SIZE, 0, 0,
    MEMBER,    DW_TAG_member,         0, NAME, TYPE, DW_AT_data_member_location, DW_FORM_data1, 0, 0,
    VARIABLE,  DW_TAG_variable,       0, NAME, TYPE, DW_AT_external, DW_FORM_flag_present,
                                         DW_AT_location, DW_FORM_exprloc, 0, 0,
    END,
};
/* clang-format on */

bool builtins_include(const char *name)
{
    for (size_t i = 0; i < VARIABLE_COUNT; i++) {
        if (strcmp(name, variables[i].name) == 0)
            return true;
    }
    return false;
}

static void start_entry(struct buffer *info, enum abbreviation abbreviation, const char *name)
{
    BUFFER_ADD_BYTES(info, abbreviation);
    buffer_add(info, name, strlen(name) + 1);
}

/* `types` gets each one's offset from `unit`. */
static void add_types(struct buffer *info, size_t unit, size_t types[TYPE_COUNT])
{
    types[TYPE_UNSIGNED] = info->size - unit;
    start_entry(info, BASE_TYPE, "unsigned int");
    BUFFER_ADD_BYTES(info, 4, DW_ATE_unsigned);
    types[TYPE_INT] = info->size - unit;
    start_entry(info, BASE_TYPE, "int");
    BUFFER_ADD_BYTES(info, 4, DW_ATE_signed);
    types[TYPE_POINTER] = info->size - unit;
    BUFFER_ADD_BYTES(info, POINTER, 8);

    types[TYPE_INDEX] = info->size - unit;
    BUFFER_ADD_BYTES(info, STRUCTURE, 12);
    for (int axis = 0; axis < 3; axis++) {
        start_entry(info, MEMBER, (const char *[]){"x", "y", "z"}[axis]);
        buffer_add_number(info, types[TYPE_UNSIGNED], 4);
        BUFFER_ADD_BYTES(info, 4 * axis);
    }
    BUFFER_ADD_BYTES(info, END);
}

static void add_unit(struct buffer *info, size_t abbreviations_offset, uint64_t exit_slot)
{
    size_t unit = info->size;
    size_t types[TYPE_COUNT];

    /* The header of DWARF 4: the length, which is filled in last, the version, the abbreviations, an address's size. */
    BUFFER_ADD_BYTES(info, 0, 0, 0, 0, 4, 0);
    buffer_add_number(info, abbreviations_offset, 4);
    BUFFER_ADD_BYTES(info, 8);
    start_entry(info, UNIT, "<built-in>");
    buffer_add_number(info, exit_slot, 8);
    BUFFER_ADD_BYTES(info, SLOT_BYTES, DW_LANG_C_plus_plus);
    start_entry(info, FUNCTION, "hip_debug_run_wave");
    buffer_add_number(info, exit_slot, 8);
    BUFFER_ADD_BYTES(info, SLOT_BYTES);
    add_types(info, unit, types);

    /* gdb would move a DW_OP_addr along with the symbol file, and leaves a constant alone. */
    for (size_t i = 0; i < VARIABLE_COUNT; i++) {
        start_entry(info, VARIABLE, variables[i].name);
        buffer_add_number(info, types[variables[i].type], 4);
        BUFFER_ADD_BYTES(info, 9, DW_OP_const8u);
        buffer_add_number(info, STAGE_ADDRESS + variables[i].offset, 8);
    }
    BUFFER_ADD_BYTES(info, END);

    uint32_t length = info->size - unit - sizeof(length);
    memcpy(info->bytes + unit, &length, sizeof(length));
}

void builtins_add(struct image *image, uint64_t exit_slot)
{
    GElf_Shdr old_table, old_info;
    size_t table_index = image_find_section(image, ".debug_abbrev", &old_table);
    size_t info_index = image_find_section(image, ".debug_info", &old_info);
    struct buffer table = {0};
    struct buffer info = {0};

    if (!table_index || !info_index)
        return;
    buffer_add(&table, image->bytes + old_table.sh_offset, old_table.sh_size);
    buffer_add(&table, abbreviations, sizeof(abbreviations));
    buffer_add(&info, image->bytes + old_info.sh_offset, old_info.sh_size);
    add_unit(&info, old_table.sh_size, exit_slot);
    image_replace_section(image, table_index, &table);
    image_replace_section(image, info_index, &info);
}
