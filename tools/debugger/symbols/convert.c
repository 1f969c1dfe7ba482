#include "debugger/symbols/convert.h"

#include <dwarf.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "common/cli.h"
#include "debugger/stage.h"
#include "debugger/symbols/builtins.h"
#include "debugger/symbols/entries.h"
#include "util/array.h"

static void rewrite_header(struct image *image)
{
    Elf64_Ehdr header;

    memcpy(&header, image->bytes, sizeof(header));
    header.e_machine = EM_X86_64;
    header.e_flags = 0;
    header.e_ident[EI_OSABI] = ELFOSABI_NONE;
    header.e_ident[EI_ABIVERSION] = 0;
    memcpy(image->bytes, &header, sizeof(header));
}

/* Marks the slots at which gdb may end a step, so that the agent need not show it the others. */
static void mark_lines(Dwarf_Die *unit, uint8_t *slots, const GElf_Shdr *text)
{
    Dwarf_Lines *lines;
    size_t count;
    int previous = -1;

    if (dwarf_getsrclines(unit, &lines, &count) != 0)
        return;
    for (size_t i = 0; i < count; i++) {
        Dwarf_Line *line = dwarf_onesrcline(lines, i);
        Dwarf_Addr address = 0;
        bool is_statement = false;
        int number = 0;

        dwarf_lineaddr(line, &address);
        dwarf_linebeginstatement(line, &is_statement);
        dwarf_lineno(line, &number);
        uint64_t slot = (address - text->sh_addr) / SLOT_BYTES;
        if ((is_statement || number != previous) && slot < text->sh_size / SLOT_BYTES)
            memcpy(slots + (slot * SLOT_BYTES), SLOT_LINE_START, SLOT_BYTES);
        previous = number;
    }
}

static void write_slots(struct image *image, const GElf_Shdr *text)
{
    uint8_t *slots = image->bytes + text->sh_offset;
    Dwarf_Die unit;

    for (size_t at = 0; at + SLOT_BYTES <= text->sh_size; at += SLOT_BYTES)
        memcpy(slots + at, SLOT_PLAIN, SLOT_BYTES);
    for (Dwarf_CU *at = NULL; dwarf_get_units(image->dwarf, at, &at, NULL, NULL, &unit, NULL) == 0;)
        mark_lines(&unit, slots, text);
}

static bool is_in_unit(const struct image *image, uint64_t address)
{
    Dwarf_Die unit;

    for (Dwarf_CU *at = NULL; dwarf_get_units(image->dwarf, at, &at, NULL, NULL, &unit, NULL) == 0;) {
        if (dwarf_haspc(&unit, address) == 1)
            return true;
    }
    return false;
}

static int compare_addresses(const void *a, const void *b)
{
    const GElf_Sym *first = a, *second = b;

    return (first->st_value > second->st_value) - (first->st_value < second->st_value);
}

/* The address of a slot right after a function that belongs to no other, or 0. Compilers pad the end of their code. */
static uint64_t find_padding(const struct image *image, const GElf_Shdr *text, Elf_Data *symbols)
{
    GElf_Sym symbol, *sorted = NULL;
    size_t count = 0, capacity = 0;
    uint64_t end = 0, padding = 0;

    for (int i = 0; gelf_getsym(symbols, i, &symbol); i++) {
        if (symbol.st_size == 0 || symbol.st_value - text->sh_addr >= text->sh_size)
            continue;
        cli_require_memory(ARRAY_RESERVE(sorted, capacity, count + 1));
        sorted[count++] = symbol;
    }
    if (sorted)
        qsort(sorted, count, sizeof(*sorted), compare_addresses);
    for (size_t i = 0; i < count && !padding; i++) {
        if (sorted[i].st_value + sorted[i].st_size > end)
            end = sorted[i].st_value + sorted[i].st_size;
        if ((i + 1 == count || sorted[i + 1].st_value > end) && end - text->sh_addr <= text->sh_size - SLOT_BYTES &&
            !is_in_unit(image, end))
            padding = end;
    }
    free(sorted);
    return padding;
}

/* Pads an entry of .debug_frame that began at `start`, and fills in its length. */
static void end_frame_entry(struct buffer *frames, size_t start)
{
    while (frames->size % 8)
        BUFFER_ADD_BYTES(frames, DW_CFA_nop);
    uint32_t length = frames->size - start - sizeof(length);
    memcpy(frames->bytes + start, &length, sizeof(length));
}

/* Each rule finds a register of the caller in a struct stage_frame, whose address is the frame's own. */
static void add_common_entry(struct buffer *frames)
{
    const uint8_t caller = sizeof(struct stage_frame);

    /* The length, the mark of a common entry, the version, no augmentation, and two factors of 1. */
    BUFFER_ADD_BYTES(frames, 0, 0, 0, 0, 0xff, 0xff, 0xff, 0xff, 1, 0, 1, 1, STAGE_PC);
    BUFFER_ADD_BYTES(frames, DW_CFA_def_cfa_expression, 3, DW_OP_breg0 + STAGE_STACK_POINTER, 8, DW_OP_deref);
    BUFFER_ADD_BYTES(frames, DW_CFA_offset + STAGE_PC, offsetof(struct stage_frame, return_address));
    BUFFER_ADD_BYTES(frames, DW_CFA_offset + STAGE_STACK_POINTER, offsetof(struct stage_frame, caller));
    BUFFER_ADD_BYTES(frames, DW_CFA_offset + STAGE_FRAME_BASE, caller + offsetof(struct stage_frame, frame_base));
    BUFFER_ADD_BYTES(frames, DW_CFA_offset + STAGE_STACK_BASE, caller + offsetof(struct stage_frame, stack_base));
    /* Nothing says where a function has saved its caller's registers. */
    BUFFER_ADD_BYTES(frames, DW_CFA_undefined, STAGE_LOW_SGPRS, DW_CFA_undefined, STAGE_HIGH_SGPRS);
    end_frame_entry(frames, 0);
}

static size_t start_function_entry(struct buffer *frames, uint64_t address, uint64_t size)
{
    size_t start = frames->size;

    /* The length, and the offset of the common entry. */
    buffer_add_number(frames, 0, 8);
    buffer_add_number(frames, address, 8);
    buffer_add_number(frames, size, 8);
    return start;
}

/* The exit slot is an ordinary x86 function, whose return address is on the stack. */
static void add_exit_entry(struct buffer *frames, uint64_t exit_slot)
{
    size_t start = start_function_entry(frames, exit_slot, SLOT_BYTES);

    BUFFER_ADD_BYTES(frames, DW_CFA_def_cfa, STAGE_STACK_POINTER, 8, DW_CFA_val_offset, STAGE_STACK_POINTER, 0);
    BUFFER_ADD_BYTES(frames, DW_CFA_offset_extended_sf, STAGE_PC, -8 & 0x7f);
    BUFFER_ADD_BYTES(frames, DW_CFA_same_value, STAGE_FRAME_BASE, DW_CFA_same_value, STAGE_STACK_BASE);
    end_frame_entry(frames, start);
}

static void add_function_entry(struct buffer *frames, const GElf_Sym *function, bool is_kernel)
{
    size_t start = start_function_entry(frames, function->st_value, function->st_size);

    if (is_kernel)
        BUFFER_ADD_BYTES(frames, DW_CFA_undefined, STAGE_PC);
    end_frame_entry(frames, start);
}

static void write_call_frames(struct image *image, size_t frames_index, Elf_Data *symbols, size_t names_index,
                              uint64_t exit_slot)
{
    struct buffer frames = {0};
    GElf_Sym symbol;

    add_common_entry(&frames);
    add_exit_entry(&frames, exit_slot);
    for (int i = 0; gelf_getsym(symbols, i, &symbol); i++) {
        const char *name = elf_strptr(image->elf, names_index, symbol.st_name);
        if (name && GELF_ST_TYPE(symbol.st_info) == STT_FUNC && symbol.st_size > 0)
            add_function_entry(&frames, &symbol, co_object_find_kernel(image->object, name) != NULL);
    }
    image_replace_section(image, frames_index, &frames);
}

/* Returns why the image cannot be converted, or NULL. */
static const char *rewrite(struct image *image)
{
    GElf_Shdr info, text, frames, symbols;

    if (!image_find_section(image, ".debug_info", &info) || !image_find_section(image, ".text", &text) ||
        text.sh_size < SLOT_BYTES)
        return "";
    size_t frames_index = image_find_section(image, ".debug_frame", &frames);
    size_t symbols_index = image_find_section(image, ".symtab", &symbols);
    if (info.sh_flags & SHF_COMPRESSED)
        return "its debug information is compressed; build it without -gz";
    if (!frames_index || !symbols_index)
        return "it lacks .debug_frame or .symtab; build it with -g, and do not strip it";
    image->dwarf = dwarf_begin_elf(image->elf, DWARF_C_READ, NULL);
    if (!image->dwarf)
        return dwarf_errmsg(-1);
    Elf_Data *table = elf_getdata(elf_getscn(image->elf, symbols_index), NULL);
    uint64_t exit_slot = find_padding(image, &text, table);
    if (!exit_slot)
        return "its code does not end with the padding that clang writes";

    image->size = image->original_size;
    image->bytes = memcpy(cli_need(malloc(image->size + 1)), image->original, image->size);
    rewrite_header(image);
    write_slots(image, &text);
    memcpy(image->bytes + text.sh_offset + (exit_slot - text.sh_addr), SLOT_EXIT, SLOT_BYTES);
    entries_rewrite(image, table, symbols.sh_link);
    builtins_add(image, exit_slot);
    write_call_frames(image, frames_index, table, symbols.sh_link, exit_slot);
    return NULL;
}

void *convert(const struct co_image *code, size_t *size, struct co_error *problem)
{
    struct image image = {.original_size = code->size};

    if (co_object_open(code, &image.object, problem) != CO_OK)
        return NULL;
    /* libelf needs memory that is aligned and that it may write. */
    char *original = memcpy(cli_need(malloc(code->size)), code->data, code->size);
    image.original = (const uint8_t *)original;
    elf_version(EV_CURRENT);
    image.elf = elf_memory(original, code->size);

    const char *reason = image.elf ? rewrite(&image) : elf_errmsg(-1);
    snprintf(problem->text, sizeof(problem->text), "%s", reason ? reason : "");
    dwarf_end(image.dwarf);
    elf_end(image.elf);
    co_object_close(image.object);
    free(original);
    *size = image.size;
    return image.bytes;
}
