/*
 * The virtual GPU's decoder and interpreter. The input is a byte of settings and then a kernel, which runs for a while
 * with noise in its registers. It may fault, but must touch only the memory that it is given. With SETTING_OWN_LAUNCH,
 * a `struct own_launch` comes before the kernel.
 *
 * The loops over lanes take minutes to compile with sanitizers, so they come from the plain build.
 *
 * fuzz-sources: tools/vgpu/isa/[a-z]*.c tools/vgpu/isa/memory/[a-z]*.c
 * fuzz-objects: tools/vgpu/isa/libvgpu_isa.a
 */
#include <assert.h>
#include <stdlib.h>
#include <string.h>

#include "fuzz.h"
#include "isa/isa.h"

#define CODE_ADDRESS 0x100000
#define INSTRUCTION_BUDGET 64
#define END_PROGRAM 0xbf810000
#define END_PROGRAM_FROM_GFX11 0xbfb00000
#define TARGET_COUNT (ISA_GFX1201 + 1)

enum setting {
    SETTING_OWN_LAUNCH = 1,
    SETTING_WAVE32 = 2,
    SETTING_TWO_WAVES = 4,
    SETTING_ALL_MAPPED = 8,
    SETTING_MANY_REGISTERS = 16,
    SETTING_FIRST_TARGET_BIT = 32, /* this and the bits above it hold the target */
};

struct own_launch {
    uint8_t checks_waits;
    uint8_t allows_overruns;
    uint8_t group_size[3];
    uint8_t descriptor[20]; /* flips the bits of the descriptor's last bytes, which hold all of its flags */
    uint8_t memory[32];     /* fills the memory, and so can be the descriptor of a buffer, an image or a sampler */
};

static uint32_t code[ISA_PAGE_SIZE / sizeof(uint32_t)];
static _Alignas(64) uint8_t page[ISA_PAGE_SIZE];
static unsigned settings;

static bool translate(void *context, uint64_t address, enum isa_access_kind kind, struct isa_mapping *mapping)
{
    (void)context;
    *mapping = (struct isa_mapping){.base = address - (address % ISA_PAGE_SIZE), .size = ISA_PAGE_SIZE, .host = page};
    if (kind != ISA_ACCESS_FETCH)
        return settings & SETTING_ALL_MAPPED;
    mapping->host = code;
    return mapping->base == CODE_ADDRESS;
}

static void put(uint8_t *bytes, uint64_t value, size_t size)
{
    memcpy(bytes, &value, size);
}

/* The offsets are those of an AQL dispatch packet and of a kernel descriptor. */
static struct isa_launch make_launch(void)
{
    struct isa_launch launch = {
        .lds_aperture_high = 0x10000,
        .scratch_aperture_high = 0x20000,
        .scratch_descriptor = {0x200000, 0x80000000, 1 << 20, 0xea4fac},
        .scratch_wave_bytes = 64 * 256,
    };
    unsigned threads = settings & SETTING_TWO_WAVES ? 70 : 32;

    for (size_t axis = 0; axis < 3; axis++) {
        put(launch.packet + 4 + (2 * axis), axis ? 1 : threads, 2);
        put(launch.packet + 12 + (4 * axis), axis ? 1 : threads, 4);
    }
    put(launch.packet + 24, 256, 4);
    put(launch.packet + 28, 1024, 4);
    put(launch.packet + 32, CODE_ADDRESS, 8);
    put(launch.descriptor + 44, settings & SETTING_MANY_REGISTERS ? 31 : 1, 4);
    put(launch.descriptor + 48, settings & SETTING_MANY_REGISTERS ? 31 : 0, 4);
    put(launch.descriptor + 52, (6 << 1) | 1, 4);
    put(launch.descriptor + 56, 1 | 8 | (settings & SETTING_WAVE32 ? 1 << 10 : 0), 2);
    return launch;
}

static void apply(const struct own_launch *own, struct isa_launch *launch)
{
    uint8_t *flags = launch->descriptor + sizeof(launch->descriptor) - sizeof(own->descriptor);

    launch->checks_waits = own->checks_waits % 2;
    launch->allows_overruns = own->allows_overruns % 2;
    for (size_t axis = 0; axis < 3; axis++) {
        put(launch->packet + 4 + (2 * axis), 1 + (own->group_size[axis] % 6), 2);
        put(launch->packet + 12 + (4 * axis), 1 + (own->group_size[axis] / 6), 4);
    }
    for (size_t i = 0; i < sizeof(own->descriptor); i++)
        flags[i] ^= own->descriptor[i];
    for (size_t at = 0; at < sizeof(page); at += sizeof(own->memory))
        memcpy(page + at, own->memory, sizeof(own->memory));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static struct isa_stores stores;
    static const struct isa_host host = {.translate = translate, .stores = &stores};
    static struct isa_code *codes[TARGET_COUNT];
    static struct isa_executor *executor;
    static struct isa_group *group;

    if (size == 0 || size > sizeof(code))
        return -1;
    if (!group) {
        for (enum isa_target each = 0; each < TARGET_COUNT; each++)
            codes[each] = isa_code_create(each, ISA_HOST_AVX512);
        executor = isa_executor_create(&host);
        group = isa_group_create();
    }
    settings = data[0];
    enum isa_target target = settings / SETTING_FIRST_TARGET_BIT % TARGET_COUNT;
    for (size_t i = 0; i < sizeof(code) / sizeof(*code); i++)
        code[i] = target >= ISA_GFX1100 ? END_PROGRAM_FROM_GFX11 : END_PROGRAM;
    memset(page, 0, sizeof(page));
    stores = (struct isa_stores){0};
    isa_executor_flush_tlb(executor);

    struct isa_launch launch = make_launch();
    size_t start = 1;
    if (settings & SETTING_OWN_LAUNCH && size > start + sizeof(struct own_launch)) {
        apply((const struct own_launch *)(data + start), &launch);
        start += sizeof(struct own_launch);
    }
    memcpy(code, data + start, size - start);

    const char *error = NULL;
    struct isa_dispatch *dispatch = isa_dispatch_create(codes[target], &launch, &error);
    struct isa_fault fault;
    if (dispatch && isa_group_start(group, dispatch, (uint32_t[3]){0}, 0) &&
        isa_group_run(group, executor, INSTRUCTION_BUDGET, &fault) == ISA_FAULTED)
        assert(fault.message[0] != '\0');
    isa_dispatch_destroy(dispatch);
    isa_code_drop(codes[target]);
    return 0;
}
