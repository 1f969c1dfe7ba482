/*
 * Shows what the decoder makes of instructions, for decoder.py. Reads one instruction a line, as hexadecimal words, and
 * prints one JSON object for each. With --rows, lists the target's mnemonics instead, and whether each runs.
 */
#include "common/json.h"
#include "isa/decode.h"

#include <stdio.h>
#include <stdlib.h>

/* Jansson's integers are signed: decoder.py makes the constant unsigned again. */
static json_t *operand_json(const struct operand *operand)
{
    return json_pack("[i, i, i, I, i, i, i, i]", operand->file, operand->index, operand->words,
                     (json_int_t)operand->constant, operand->type, operand->select, operand->select_high,
                     operand->modifiers);
}

static json_t *instruction_json(const struct instruction *instruction)
{
    const struct opcode *opcode = instruction->opcode;
    const struct memory_fields *memory = &instruction->memory;
    const struct matrix_fields *matrix = &instruction->matrix;
    const struct dpp *dpp = &instruction->dpp;

    json_t *operands = json_pack("[o, o]", operand_json(&instruction->result), operand_json(&instruction->mask_result));
    for (size_t i = 0; i < ISA_COUNT(instruction->sources); i++)
        json_array_append_new(operands, operand_json(&instruction->sources[i]));

    json_t *object = json_object();
    json_object_set_new(object, "name", json_string(opcode ? opcode->name : ""));
    json_object_set_new(object, "encoding", json_string(isa_encoding_name(instruction->encoding)));
    json_object_set_new(object, "length", json_integer(instruction->length));
    json_object_set_new(object, "runs", json_integer(!isa_is_refused(instruction)));
    json_object_set_new(object, "immediate", json_integer(instruction->immediate));
    json_object_set_new(object, "clamp", json_integer(instruction->clamp));
    json_object_set_new(object, "scale", json_integer(instruction->output_scale));
    json_object_set_new(object, "dpp",
                        json_pack("[i, i, i, i, i, i]", dpp->kind, dpp->control, dpp->row_mask, dpp->bank_mask,
                                  dpp->zero_invalid, dpp->fetch_inactive));
    json_object_set_new(object, "memory",
                        json_pack("{s:i, s:i, s:i, s:i, s:i, s:i}", "flags", memory->flags, "idxen", memory->has_index,
                                  "offen", memory->has_offset, "lds", memory->to_lds, "dmask", memory->components,
                                  "gathered", memory->gathered));
    json_object_set_new(object, "a16", json_integer(memory->half_coordinates));
    json_object_set_new(object, "addresses",
                        json_pack("[i, i, i, i]", memory->addresses[0], memory->addresses[1], memory->addresses[2],
                                  memory->addresses[3]));
    json_object_set_new(object, "parameter", json_integer(instruction->parameter));
    json_object_set_new(object, "matrix",
                        json_pack("[i, i, i, i, i]", matrix->broadcast_size, matrix->broadcast_block,
                                  matrix->lane_pattern, matrix->index_set, matrix->high_half));
    json_object_set_new(object, "partner", instruction->partner ? instruction_json(instruction->partner) : json_null());
    json_object_set_new(object, "operands", operands);
    return object;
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
        json_print_compact(instruction_json(&instruction), stdout);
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
    struct decoder *decoder = isa_decoder_create(isa_describe_target(target), ISA_HOST_AVX512);
    if (!decoder)
        return 1;
    if (argc > 2)
        list_rows(decoder);
    else
        describe_lines(decoder);
    free(decoder);
    return 0;
}
