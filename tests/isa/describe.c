/*
 * Shows what the decoder makes of instructions, for decoder.py. Reads one instruction a line, as hexadecimal words, and
 * prints one JSON object for each. With --rows, lists the target's mnemonics instead.
 */
#include "isa/decode.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

static void print_operand(const struct operand *operand, const char *after)
{
    printf("[%u,%u,%u,%" PRIu64 ",%u,%u,%u,%u]%s", operand->file, operand->index, operand->words, operand->constant,
           operand->type, operand->select, operand->select_high, operand->modifiers, after);
}

static void print_instruction(const struct instruction *instruction)
{
    const struct opcode *opcode = instruction->opcode;
    const struct memory_fields *memory = &instruction->memory;
    const struct dpp *dpp = &instruction->dpp;

    printf("{\"name\":\"%s\",\"encoding\":\"%s\",\"length\":%u,\"runs\":%d,\"immediate\":%d,\"clamp\":%d,\"scale\":%u,",
           opcode ? opcode->name : "", isa_encoding_name(instruction->encoding), instruction->length,
           !isa_is_refused(instruction), instruction->immediate, instruction->clamp, instruction->output_scale);
    printf("\"dpp\":[%u,%u,%u,%u,%d,%d],", dpp->kind, dpp->control, dpp->row_mask, dpp->bank_mask, dpp->zero_invalid,
           dpp->fetch_inactive);
    printf("\"memory\":{\"flags\":%u,\"idxen\":%d,\"offen\":%d,\"lds\":%d,\"dmask\":%u,\"gathered\":%u},",
           memory->flags, memory->has_index, memory->has_offset, memory->to_lds, memory->components, memory->gathered);
    printf("\"matrix\":[%u,%u,%u],\"operands\":[", instruction->matrix.broadcast_size,
           instruction->matrix.broadcast_block, instruction->matrix.lane_pattern);
    print_operand(&instruction->result, ",");
    print_operand(&instruction->mask_result, ",");
    for (size_t i = 0; i < ISA_COUNT(instruction->sources); i++)
        print_operand(&instruction->sources[i], i + 1 < ISA_COUNT(instruction->sources) ? "," : "]}\n");
}

static void describe_lines(const struct decoder *decoder)
{
    char line[128];
    while (fgets(line, sizeof(line), stdin)) {
        struct instruction instruction = {0};
        char *next = line;
        for (size_t i = 0; i < MAX_INSTRUCTION_WORDS; i++)
            instruction.words[i] = strtoul(next, &next, 16);
        isa_decode(decoder, &instruction);
        print_instruction(&instruction);
    }
}

static void list_rows(const struct decoder *decoder)
{
    for (size_t key = 0; key < ISA_COUNT(decoder->opcodes); key++) {
        const struct opcode *opcode = decoder->opcodes[key];
        if (opcode)
            printf("%s %d\n", opcode->name, opcode->run || opcode->kernel);
    }
}

int main(int argc, char **argv)
{
    if (argc < 2) {
        fprintf(stderr, "usage: %s gfx90a|gfx1030 [--rows]\n", argv[0]);
        return 2;
    }
    struct decoder *decoder = isa_decoder_create(strcmp(argv[1], "gfx90a") == 0 ? ISA_GFX90A : ISA_GFX1030, true);
    if (!decoder)
        return 1;
    if (argc > 2)
        list_rows(decoder);
    else
        describe_lines(decoder);
    free(decoder);
    return 0;
}
