#include "debugger/symbols/expression.h"

#include <dwarf.h>
#include <stddef.h>
#include <string.h>

#include "debugger/stage.h"
#include "debugger/symbols/leb128.h"

/* The AMDGPU backend's numbers for registers. Vector registers have one series for each size of wave. */
#define DWARF_SGPR_0 32
#define DWARF_SGPR_64 1088
#define DWARF_VGPR_WAVE32 1536
#define DWARF_VGPR_WAVE64 2560
#define STACK_POINTER_SGPR 32
#define FRAME_POINTER_SGPR 33

#define LIST_HEADER_BYTES 12

static const uint8_t in_private_memory[] = {DW_OP_lit1, DW_OP_swap, DW_OP_xderef};
static const uint8_t in_shared_memory[] = {DW_OP_lit2, DW_OP_swap, DW_OP_xderef};

bool expression_open(uint8_t *counted, uint8_t *limit, struct expression *expression)
{
    struct reader reader = {counted, limit};
    uint64_t length = read_leb128(&reader);

    expression->counted = counted;
    expression->start = reader.at;
    skip(&reader, length);
    expression->end = reader.at;
    return reader.at <= limit;
}

void expression_empty(const struct expression *expression)
{
    write_leb128(expression->counted, expression->end, 0);
}

/* The register's offset from the stage's first scalar register, or -1. */
static int64_t register_offset(uint64_t number)
{
    const int64_t vgprs = offsetof(struct stage, vgprs) - offsetof(struct stage, sgprs);

    if (number - DWARF_SGPR_0 < 64)
        return 4 * (int64_t)(number - DWARF_SGPR_0);
    if (number - DWARF_SGPR_64 < 42)
        return 4 * (int64_t)(number - DWARF_SGPR_64 + 64);
    if (number - DWARF_VGPR_WAVE32 < 256)
        return vgprs + (4 * (int64_t)(number - DWARF_VGPR_WAVE32));
    if (number - DWARF_VGPR_WAVE64 < 256)
        return vgprs + (4 * (int64_t)(number - DWARF_VGPR_WAVE64));
    return -1;
}

/* A value in a register becomes one in the stage's copy of that register. */
static bool rewrite_register(uint8_t *operation, struct reader *reader)
{
    int64_t offset = register_offset(read_leb128(reader));
    if (offset < 0 || reader->at > reader->end)
        return false;

    bool is_high = offset / 4 >= 32;
    *operation = DW_OP_breg0 + (is_high ? STAGE_HIGH_SGPRS : STAGE_LOW_SGPRS);
    write_leb128(operation + 1, reader->at, offset - (is_high ? 4 * 48 : 4 * 16));
    return true;
}

static bool needs_no_operand(uint8_t operation)
{
    return (operation >= DW_OP_lit0 && operation <= DW_OP_lit31) ||
           (operation >= DW_OP_abs && operation <= DW_OP_xor && operation != DW_OP_plus_uconst) ||
           (operation >= DW_OP_eq && operation <= DW_OP_ne) || operation == DW_OP_deref || operation == DW_OP_dup ||
           operation == DW_OP_swap || operation == DW_OP_stack_value;
}

static bool rewrite_operation(struct reader *reader)
{
    uint8_t *start = reader->at;

    /* The frame base is already an address on the stage. */
    if (reader->end - start >= 3 && memcmp(start, in_private_memory, sizeof(in_private_memory)) == 0) {
        memset(start, DW_OP_nop, sizeof(in_private_memory));
        skip(reader, sizeof(in_private_memory));
        return true;
    }
    uint8_t operation = read_byte(reader);
    switch (operation) {
    case DW_OP_regx:
        return rewrite_register(start, reader);
    case DW_OP_bit_piece:
        read_leb128(reader);
        read_leb128(reader);
        return true;
    case DW_OP_addrx:
    case DW_OP_fbreg:
    case DW_OP_constu:
    case DW_OP_consts:
    case DW_OP_plus_uconst:
    case DW_OP_piece:
    case DW_OP_convert:
        read_leb128(reader);
        return true;
    case DW_OP_implicit_value:
        skip(reader, read_leb128(reader));
        return true;
    case DW_OP_addr:
        skip(reader, sizeof(uint64_t));
        return true;
    case DW_OP_deref_size:
        skip(reader, 1);
        return true;
    default:
        return needs_no_operand(operation);
    }
}

void expression_rewrite(const struct expression *expression)
{
    struct reader reader = {expression->start, expression->end};
    bool is_known = true;

    while (is_known && reader.at < reader.end)
        is_known = rewrite_operation(&reader);
    if (!is_known || reader.at > reader.end)
        expression_empty(expression);
}

void expression_rewrite_frame_base(const struct expression *expression)
{
    uint8_t *bytes = expression->start;
    unsigned sgpr = expression->end - bytes == 2 && bytes[0] == DW_OP_regx ? bytes[1] - DWARF_SGPR_0 : 0;

    if (sgpr != STACK_POINTER_SGPR && sgpr != FRAME_POINTER_SGPR) {
        expression_empty(expression);
        return;
    }
    bytes[0] = DW_OP_breg0 + (sgpr == FRAME_POINTER_SGPR ? STAGE_FRAME_BASE : STAGE_STACK_BASE);
    bytes[1] = 0;
}

bool expression_is_shared_variable(const struct expression *expression)
{
    struct reader reader = {expression->start, expression->end};
    uint8_t operation = read_byte(&reader);

    if (operation == DW_OP_addrx)
        read_leb128(&reader);
    else if (operation == DW_OP_addr)
        skip(&reader, sizeof(uint64_t));
    else
        return false;
    return reader.end - reader.at == sizeof(in_shared_memory) &&
           memcmp(reader.at, in_shared_memory, sizeof(in_shared_memory)) == 0;
}

void expression_set_shared_offset(const struct expression *expression, uint32_t offset)
{
    memset(expression->start, DW_OP_nop, expression->end - expression->start);
    expression->start[0] = DW_OP_breg0 + STAGE_SHARED_BASE;
    write_leb128(expression->start + 1, expression->start + 5, offset);
}

/* Skips the addresses of an entry of a location list. Returns whether an expression follows. */
static bool skip_addresses(struct reader *reader)
{
    switch (read_byte(reader)) {
    case DW_LLE_end_of_list:
        return false;
    case DW_LLE_base_addressx:
        read_leb128(reader);
        return false;
    case DW_LLE_base_address:
        skip(reader, sizeof(uint64_t));
        return false;
    case DW_LLE_start_end:
        skip(reader, 2 * sizeof(uint64_t));
        return true;
    case DW_LLE_start_length:
        skip(reader, sizeof(uint64_t));
        read_leb128(reader);
        return true;
    case DW_LLE_default_location:
        return true;
    default:
        read_leb128(reader);
        read_leb128(reader);
        return true;
    }
}

static void rewrite_list_entries(struct reader reader)
{
    struct expression expression;

    while (reader.at < reader.end) {
        if (!skip_addresses(&reader))
            continue;
        if (!expression_open(reader.at, reader.end, &expression))
            return;
        expression_rewrite(&expression);
        reader.at = expression.end;
    }
}

void expression_rewrite_lists(struct image *image)
{
    GElf_Shdr section;

    /* The lists of DWARF 4 have lengths of a fixed size, so they cannot be rewritten in place. Zeros are empty ones. */
    if (image_find_section(image, ".debug_loc", &section))
        memset(image->bytes + section.sh_offset, 0, section.sh_size);
    if (!image_find_section(image, ".debug_loclists", &section))
        return;

    struct reader units = {image->bytes + section.sh_offset, image->bytes + section.sh_offset + section.sh_size};
    while (units.end - units.at >= LIST_HEADER_BYTES) {
        uint32_t header[LIST_HEADER_BYTES / 4]; /* The length of the rest, the format, and the count of offsets. */
        memcpy(header, units.at, sizeof(header));
        struct reader entries = units;
        skip(&units, 4 + (uint64_t)header[0]);
        if (units.at > units.end)
            return;
        entries.end = units.at;
        skip(&entries, LIST_HEADER_BYTES + (4 * (uint64_t)header[2]));
        rewrite_list_entries(entries);
    }
}
