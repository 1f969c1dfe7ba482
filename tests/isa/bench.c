/* Runs a few instructions on one workgroup of the interpreter alone, for bench.py, which mirrors `struct bench`. */
#include "isa/decode.h"
#include "isa/wave.h"

#include <stdio.h>
#include <stdlib.h>

#define BENCH_ADDRESS 0x100000
#define CODE_OFFSET 0x8000
#define SCRATCH_OFFSET 0xc000

/* Every wave starts with the scalar registers, and the first with the vector ones. The first's are handed back. */
struct bench {
    uint32_t vgprs[2 * AGPR_BASE][LANES];
    uint32_t sgprs[SGPR_EXEC];
    uint32_t scc;
    uint32_t mode;
    uint32_t wave_size;
    uint32_t threads;
    uint32_t host_vectors; /* enum isa_host_vectors */
    uint32_t checks_waits;
    uint32_t cache_operations; /* A bit for each enum isa_cache_operation that took place. */
    uint8_t memory[65536];
    uint8_t lds[163840];
    char message[256];
};

/* False after a fault, which `message` then names. */
bool bench_run(const char *target, struct bench *bench);
/* Writes a line with the name, encoding and number of each opcode. */
void bench_list_opcodes(const char *target, char *text, size_t size);

static bool translate(void *context, uint64_t address, enum isa_access_kind kind, struct isa_mapping *mapping)
{
    struct bench *bench = context;
    (void)kind;
    *mapping = (struct isa_mapping){BENCH_ADDRESS, sizeof(bench->memory), bench->memory};
    return address - mapping->base < mapping->size;
}

static void control_cache(void *context, enum isa_cache_operation operation)
{
    ((struct bench *)context)->cache_operations |= 1U << operation;
}

static uint64_t read_clock(void *context, bool real_time)
{
    (void)context;
    return real_time ? 0x1111111122222222 : 0x3333333344444444;
}

static enum isa_target find_target(const char *name)
{
    enum isa_target target = ISA_GFX90A;
    if (!isa_find_target(name, &target))
        abort();
    return target;
}

static struct isa_launch describe_launch(const struct bench *bench, uint32_t lds_bytes)
{
    const uint16_t group[] = {bench->threads, 1, 1};
    const uint32_t grid_and_segments[] = {bench->threads, 1, 1, 256, lds_bytes, BENCH_ADDRESS + CODE_OFFSET};
    const uint32_t resources[] = {63, 31, 0, (bench->wave_size == 32) << 10};
    struct isa_launch launch = {.scratch_descriptor = {BENCH_ADDRESS + SCRATCH_OFFSET}, .scratch_wave_bytes = 16384};

    launch.checks_waits = bench->checks_waits;
    memcpy(launch.packet + 4, group, sizeof(group));
    memcpy(launch.packet + 12, grid_and_segments, sizeof(grid_and_segments));
    memcpy(launch.descriptor + 44, resources, sizeof(resources));
    return launch;
}

static bool run_group(struct isa_group *group, struct bench *bench)
{
    const struct isa_host host = {
        .context = bench, .translate = translate, .control_cache = control_cache, .read_clock = read_clock};
    struct isa_executor *executor = isa_executor_create(&host);
    struct wave *first = group->waves;
    struct isa_fault fault = {.message = "the waves never ended"};

    for (uint32_t i = 0; i < group->wave_count; i++) {
        memcpy(group->waves[i].sgprs, bench->sgprs, SGPR_VCC * sizeof(uint32_t));
        group->waves[i].mode = mode_on(first->target, bench->mode);
    }
    memcpy(first->vgprs, bench->vgprs, sizeof(bench->vgprs));
    memcpy(group->lds, bench->lds, group->lds_bytes);
    bool done = executor && isa_group_run(group, executor, 100000, &fault) == ISA_DONE;

    memcpy(bench->vgprs, first->vgprs, sizeof(bench->vgprs));
    memcpy(bench->sgprs, first->sgprs, sizeof(bench->sgprs));
    memcpy(bench->lds, group->lds, group->lds_bytes);
    memcpy(bench->message, fault.message, sizeof(bench->message));
    bench->scc = first->sgprs[SGPR_SCC];
    free(executor);
    return done;
}

static struct isa_code *empty_code(enum isa_target target, enum isa_host_vectors vectors)
{
    static struct isa_code *codes[ISA_GFX1201 + 1][ISA_HOST_AVX512 + 1];
    struct isa_code **code = &codes[target][vectors];

    if (*code)
        isa_code_drop(*code);
    else
        *code = isa_code_create(target, vectors);
    return *code;
}

bool bench_run(const char *target, struct bench *bench)
{
    static struct isa_group *group;
    struct isa_code *code = empty_code(find_target(target), bench->host_vectors);
    struct isa_launch launch = describe_launch(bench, isa_describe_target(find_target(target))->lds_bytes);
    const char *error = NULL;
    struct isa_dispatch *dispatch = code ? isa_dispatch_create(code, &launch, &error) : NULL;

    group = group ? group : isa_group_create();
    bool done = group && dispatch && isa_group_start(group, dispatch, (uint32_t[3]){0}, 0) && run_group(group, bench);
    isa_dispatch_destroy(dispatch);
    return done;
}

void bench_list_opcodes(const char *target, char *text, size_t size)
{
    struct decoder *decoder = isa_decoder_create(isa_describe_target(find_target(target)), ISA_HOST_PORTABLE);
    FILE *file = fmemopen(text, size, "w");

    if (!decoder || !file)
        abort();
    for (size_t key = 0; key < ISA_COUNT(decoder->opcodes); key++) {
        const struct opcode *opcode = decoder->opcodes[key];
        if (opcode)
            fprintf(file, "%s %s %zu\n", opcode->name, isa_encoding_name(opcode->encoding), key % (1 << OPCODE_BITS));
    }
    fclose(file);
    free(decoder);
}
