/*
 * Shows what the decoder makes of instructions, for decoder.py. Reads one instruction a line, as hexadecimal words, and
 * prints one JSON object for each. With --rows, lists the target's mnemonics instead, and whether each runs.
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
    const struct matrix_fields *matrix = &instruction->matrix;
    const struct dpp *dpp = &instruction->dpp;

    printf("{\"name\":\"%s\",\"encoding\":\"%s\",\"length\":%u,\"runs\":%d,\"immediate\":%d,\"clamp\":%d,\"scale\":%u,",
           opcode ? opcode->name : "", isa_encoding_name(instruction->encoding), instruction->length,
           !isa_is_refused(instruction), instruction->immediate, instruction->clamp, instruction->output_scale);
    printf("\"dpp\":[%u,%u,%u,%u,%d,%d],", dpp->kind, dpp->control, dpp->row_mask, dpp->bank_mask, dpp->zero_invalid,
           dpp->fetch_inactive);
    printf("\"memory\":{\"flags\":%u,\"idxen\":%d,\"offen\":%d,\"lds\":%d,\"dmask\":%u,\"gathered\":%u},",
           memory->flags, memory->has_index, memory->has_offset, memory->to_lds, memory->components, memory->gathered);
    printf("\"a16\":%d,", memory->half_coordinates);
    printf("\"addresses\":[%u,%u,%u,%u],\"parameter\":%u,", memory->addresses[0], memory->addresses[1],
           memory->addresses[2], memory->addresses[3], instruction->parameter);
    printf("\"matrix\":[%u,%u,%u,%u,%d],\"partner\":", matrix->broadcast_size, matrix->broadcast_block,
           matrix->lane_pattern, matrix->index_set, matrix->high_half);
    if (instruction->partner)
        print_instruction(instruction->partner);
    printf("%s,\"operands\":[", instruction->partner ? "" : "null");
    print_operand(&instruction->result, ",");
    print_operand(&instruction->mask_result, ",");
    for (size_t i = 0; i < ISA_COUNT(instruction->sources); i++)
        print_operand(&instruction->sources[i], i + 1 < ISA_COUNT(instruction->sources) ? "," : "]}");
}

static void describe_lines(const struct decoder *decoder)
{
    char line[128];
    while (fgets(line, sizeof(line), stdin)) {
        struct instruction instruction = {0};
        struct instruction partner;
        char *next = line;
        for (size_t i = 0; i < MAX_INSTRUCTION_WORDS; i++)
            instruction.words[i] = strtoul(next, &next, 16);
        isa_decode(decoder, &instruction, &partner);
        print_instruction(&instruction);
        putchar('\n');
    }
}

static void list_rows(const struct decoder *decoder)
{
    for (size_t key = 0; key < ISA_COUNT(decoder->opcodes); key++) {
        const struct opcode *opcode = decoder->opcodes[key];
        if (opcode && (opcode->run || opcode->kernel))
            printf("%s runs\n", opcode->name);
        else if (opcode)
            printf("%s %s\n", opcode->name, isa_why_left_out(opcode) ? "left-out" : "forgotten");
    }
}

int main(int argc, char **argv)
{
    enum isa_target target = ISA_GFX90A;
    if (argc < 2 || !isa_find_target(argv[1], &target)) {
        fprintf(stderr, "usage: %s TARGET [--rows]\n", argv[0]);
        return 2;
    }
    struct decoder *decoder = isa_decoder_create(isa_describe_target(target), true);
    if (!decoder)
        return 1;
    if (argc > 2)
        list_rows(decoder);
    else
        describe_lines(decoder);
    free(decoder);
    return 0;
}
