/* Scalar loads, stores and atomics, the clocks, and cache control. */
#include "memory.h"

#define MAX_SCALAR_WORDS 16

static void run_atomic(struct wave *wave, const struct instruction *instruction, struct transfer *transfer,
                       uint32_t *words)
{
    unsigned count = instruction->sources[MEMORY_DATA].words;
    plane values[4];

    for (unsigned word = 0; word < count; word++)
        values[word][0] = wave->sgprs[instruction->sources[MEMORY_DATA].index + word];
    transfer->kind = ISA_ACCESS_ATOMIC;
    transfer->atomic = instruction->opcode->parameter;
    transfer->result = transfer->data = values;
    transfer->second_data = transfer->atomic >= ATOMIC_CMPSWAP ? values + count / 2 : NULL;
    if (!isa_transfer(wave, transfer))
        return;
    for (unsigned word = 0; word < count; word++)
        words[word] = values[word][0];
}

/* How many of `size` bytes at `offset` a buffer descriptor covers. Of a word, it is all or none. */
static unsigned bytes_in_buffer(const uint32_t *descriptor, uint64_t offset, unsigned size)
{
    uint32_t stride = field(descriptor[1], 29, 16);
    uint64_t limit = (uint64_t)descriptor[2] * (stride ? stride : 1);

    if (offset >= limit)
        return 0;
    return limit - offset < size ? (limit - offset) / 4 * 4 : size;
}

void isa_run_scalar_memory(struct wave *wave, const struct instruction *instruction)
{
    const struct opcode *opcode = instruction->opcode;
    const struct operand *base = &instruction->sources[MEMORY_BASE];
    uint64_t offset =
        (uint32_t)read_scalar(wave, &instruction->sources[MEMORY_OFFSET]) + (uint64_t)instruction->immediate;
    bool buffer = opcode->traits & TRAIT_BUFFER;
    uint64_t alignment = opcode->size < 4 ? opcode->size : 4;
    uint64_t address = ((read_scalar(wave, base) & low_mask(buffer ? 48 : 64)) + offset) & -alignment;
    uint32_t words[MAX_SCALAR_WORDS] = {0};
    struct transfer transfer = {
        .kind = opcode->form == FORM_LOAD ? ISA_ACCESS_READ : ISA_ACCESS_WRITE,
        .flags = instruction->memory.flags,
        .size = buffer ? bytes_in_buffer(&wave->sgprs[base->index], offset, opcode->size) : opcode->size,
        .lanes = 1,
        .addresses = &address,
    };

    order_load(instruction);
    if (opcode->form == FORM_ATOMIC) {
        if (transfer.size == opcode->size)
            run_atomic(wave, instruction, &transfer, words);
    } else if (transfer.size && isa_observe(wave, &transfer)) {
        isa_copy_bytes(wave, &transfer, 0,
                       opcode->form == FORM_LOAD ? words : &wave->sgprs[instruction->sources[MEMORY_DATA].index]);
    }
    if (opcode->traits & TRAIT_SIGNED)
        words[0] = sign_extend(words[0], 8 * opcode->size);
    for (unsigned word = 0; word < instruction->result.words; word++)
        wave->sgprs[instruction->result.index + word] = words[word];
}

bool isa_preload_arguments(struct wave *wave)
{
    const struct isa_dispatch *dispatch = wave->group->dispatch;
    struct transfer transfer = {
        .kind = ISA_ACCESS_READ,
        .flags = ISA_ACCESS_SCALAR,
        .size = dispatch->preload.words * sizeof(uint32_t),
        .addresses = &dispatch->preload.address,
    };
    return isa_copy_bytes(wave, &transfer, 0, &wave->sgprs[dispatch->preload.first_sgpr]);
}

void isa_run_read_clock(struct wave *wave, const struct instruction *instruction)
{
    const struct isa_host *host = wave->executor->host;
    uint64_t ticks = host->read_clock ? host->read_clock(host->context, instruction->opcode->parameter) : 0;
    write_sgpr_pair(wave, instruction->result.index, ticks);
}

/* Compilers build every fence from these, so this is where the host's own ordering is needed. */
void isa_run_cache_control(struct wave *wave, const struct instruction *instruction)
{
    const struct isa_host *host = wave->executor->host;
    unsigned effects = instruction->opcode->parameter;

    atomic_thread_fence(memory_order_seq_cst);
    if (!host->control_cache)
        return;
    if (instruction->opcode->form == FORM_CACHE_SCOPE && !(instruction->memory.flags & wave->target->l2_scopes))
        effects = effects & CACHE_INVALIDATE_L2 ? CACHE_INVALIDATE_L1 : 0;
    if (effects & CACHE_WRITE_BACK_L2)
        host->control_cache(host->context, ISA_CACHE_WRITE_BACK_L2);
    if (effects & CACHE_INVALIDATE_L2)
        host->control_cache(host->context, ISA_CACHE_INVALIDATE_L2);
    if (effects & CACHE_INVALIDATE_L1)
        host->control_cache(host->context, ISA_CACHE_INVALIDATE_L1);
}
