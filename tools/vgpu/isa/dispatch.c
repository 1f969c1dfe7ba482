/* Reads a packet and a kernel descriptor into what every wave of the launch starts from. */
#include "code.h"
#include "decode.h"

#include <stdlib.h>

enum packet_offset {
    PACKET_GROUP_SIZE = 4,
    PACKET_GRID_SIZE = 12,
    PACKET_SCRATCH_BYTES = 24,
    PACKET_LDS_BYTES = 28,
    PACKET_KERNEL_OBJECT = 32,
    PACKET_KERNARG = 40,
};

enum descriptor_offset {
    DESCRIPTOR_ENTRY = 16,
    DESCRIPTOR_RESOURCES_3 = 44,
    DESCRIPTOR_RESOURCES_1 = 48,
    DESCRIPTOR_RESOURCES_2 = 52,
    DESCRIPTOR_PROPERTIES = 56,
    DESCRIPTOR_PRELOAD = 58,
};

#define PROPERTY_WAVE32 10
/* With these, the waves of a group may run on different compute units: WGP_MODE and TG_SPLIT. */
#define RESOURCE_1_PAIR_OF_UNITS 29
#define RESOURCE_3_SPLIT_GROUP 16
#define MAX_GROUP_THREADS 1024
/* A kernel with preloaded arguments starts with code for firmware that cannot preload. Other firmware skips it. */
#define PRELOAD_FALLBACK_BYTES 256

static uint64_t read_bytes(const uint8_t *bytes, size_t size)
{
    uint64_t value = 0;
    memcpy(&value, bytes, size);
    return value;
}

static const char *read_packet(struct isa_dispatch *dispatch)
{
    const uint8_t *packet = dispatch->launch.packet;
    struct isa_dispatch_shape *shape = &dispatch->shape;
    uint64_t threads = 1;

    for (size_t axis = 0; axis < 3; axis++) {
        uint32_t group = read_bytes(packet + PACKET_GROUP_SIZE + 2 * axis, 2);
        uint32_t grid = read_bytes(packet + PACKET_GRID_SIZE + 4 * axis, 4);
        if (group == 0)
            return "a workgroup dimension is 0";
        dispatch->group_size[axis] = group;
        dispatch->grid_size[axis] = grid;
        shape->group_count[axis] = ((uint64_t)grid + group - 1) / group;
        threads *= group;
    }
    if (threads > MAX_GROUP_THREADS)
        return "the workgroup has more than 1024 threads";
    shape->waves_per_group = (threads + shape->wave_size - 1) / shape->wave_size;
    shape->lds_bytes = read_bytes(packet + PACKET_LDS_BYTES, 4);
    dispatch->scratch_lane_bytes = read_bytes(packet + PACKET_SCRATCH_BYTES, 4);
    return shape->lds_bytes > dispatch->target->lds_bytes ? "the workgroup asks for more LDS than the GPU has" : NULL;
}

static const char *read_descriptor(struct isa_dispatch *dispatch)
{
    const uint8_t *descriptor = dispatch->launch.descriptor;
    uint32_t resources = read_bytes(descriptor + DESCRIPTOR_RESOURCES_1, 4);
    const struct target *target = dispatch->target;
    bool wave32 = bit(read_bytes(descriptor + DESCRIPTOR_PROPERTIES, 2), PROPERTY_WAVE32);

    if (wave32 && !target->has_wave32)
        return "the kernel is built for wave32, which this GPU does not have";
    dispatch->entry =
        read_bytes(dispatch->launch.packet + PACKET_KERNEL_OBJECT, 8) + read_bytes(descriptor + DESCRIPTOR_ENTRY, 8);
    dispatch->system_enables = read_bytes(descriptor + DESCRIPTOR_RESOURCES_2, 4);
    dispatch->mode = field(resources, 19, 12) | (bit(resources, 21) ? MODE_DX10_CLAMP : 0) |
                     (bit(resources, 23) ? MODE_IEEE : 0) | (bit(resources, 26) ? MODE_F16_SATURATES : 0);
    dispatch->mode = mode_on(target, dispatch->mode);
    dispatch->shape.wave_size = wave32 ? 32 : 64;
    dispatch->shape.release_writes_back = target->has_scope_bits;
    dispatch->shape.keeps_stores_in_order =
        target->has_wave32 ? !bit(resources, RESOURCE_1_PAIR_OF_UNITS)
                           : !bit(read_bytes(descriptor + DESCRIPTOR_RESOURCES_3, 4), RESOURCE_3_SPLIT_GROUP);
    dispatch->shape.vgprs = (field(resources, 5, 0) + 1) * (target->has_wave32 && !wave32 ? 4 : 8);

    uint32_t ordinary = AGPR_BASE;
    if (target->has_accumulation_registers)
        ordinary = (field(read_bytes(descriptor + DESCRIPTOR_RESOURCES_3, 4), 5, 0) + 1) * 4;
    if (dispatch->shape.vgprs > ordinary)
        dispatch->accumulation_vgprs = dispatch->shape.vgprs - ordinary;
    if (dispatch->accumulation_vgprs > AGPR_BASE)
        dispatch->accumulation_vgprs = AGPR_BASE;
    return NULL;
}

/* The arguments take the user registers from `first_sgpr` on, as far as the kernel has any. */
static void plan_preload(struct isa_dispatch *dispatch, uint32_t first_sgpr)
{
    uint32_t request = read_bytes(dispatch->launch.descriptor + DESCRIPTOR_PRELOAD, 2);
    uint32_t room = dispatch->user_sgpr_count > first_sgpr ? dispatch->user_sgpr_count - first_sgpr : 0;
    uint32_t words = field(request, 6, 0);

    if (!dispatch->target->preloads_arguments || words == 0)
        return;
    dispatch->preload.address = read_bytes(dispatch->launch.packet + PACKET_KERNARG, 8) + 4 * field(request, 15, 7);
    dispatch->preload.first_sgpr = first_sgpr;
    dispatch->preload.words = words < room ? words : room;
    dispatch->entry += PRELOAD_FALLBACK_BYTES;
}

static void fill_user_sgprs(struct isa_dispatch *dispatch)
{
    const struct isa_launch *launch = &dispatch->launch;
    uint64_t enables = read_bytes(launch->descriptor + DESCRIPTOR_PROPERTIES, 2);
    uint64_t scratch_base = join_words(launch->scratch_descriptor[0], launch->scratch_descriptor[1] & 0xffff);
    uint32_t scratch_bytes = (dispatch->scratch_lane_bytes + 3) & ~3U;
    uint32_t scratch_descriptor[4];

    /*
     * The descriptor's index stride is the wave size. On a GPU with two wave sizes, ROCr leaves that field for the
     * command processor to fill in.
     */
    memcpy(scratch_descriptor, launch->scratch_descriptor, sizeof(scratch_descriptor));
    if (dispatch->target->has_wave32)
        scratch_descriptor[3] = (scratch_descriptor[3] & ~(3U << 21)) | (dispatch->shape.wave_size == 32 ? 2 : 3) << 21;

    /* In the order of their enable bits. */
    const struct {
        const void *value;
        unsigned words;
    } items[] = {
        {scratch_descriptor, 4},     {&launch->packet_address, 2},
        {&launch->queue_address, 2}, {launch->packet + PACKET_KERNARG, 2},
        {&launch->dispatch_id, 2},   {&scratch_base, 2},
        {&scratch_bytes, 1},
    };
    uint32_t *next = dispatch->user_sgprs;
    for (unsigned i = 0; i < ISA_COUNT(items); i++) {
        if (!bit(enables, i))
            continue;
        memcpy(next, items[i].value, items[i].words * sizeof(uint32_t));
        next += items[i].words;
    }
    dispatch->user_sgpr_count = field(dispatch->system_enables, 5, 1);
    plan_preload(dispatch, next - dispatch->user_sgprs);
}

struct isa_dispatch *isa_dispatch_create(struct isa_code *code, const struct isa_launch *launch, const char **error)
{
    static const char out_of_memory[] = "out of host memory";
    static _Atomic uint64_t last_serial;
    struct isa_dispatch *dispatch = calloc(1, sizeof(*dispatch));
    if (!dispatch) {
        *error = out_of_memory;
        return NULL;
    }

    dispatch->launch = *launch;
    dispatch->serial = atomic_fetch_add_explicit(&last_serial, 1, memory_order_relaxed) + 1;
    dispatch->backend = isa_code_decoder(code)->backend;
    dispatch->target = isa_code_decoder(code)->target;
    dispatch->code = isa_code_acquire(code);
    const char *problem = dispatch->code ? read_descriptor(dispatch) : out_of_memory;
    if (!problem)
        problem = read_packet(dispatch);
    if (problem) {
        isa_dispatch_destroy(dispatch);
        *error = problem;
        return NULL;
    }
    fill_user_sgprs(dispatch);
    return dispatch;
}

const struct isa_dispatch_shape *isa_dispatch_shape(const struct isa_dispatch *dispatch)
{
    return &dispatch->shape;
}

void isa_dispatch_destroy(struct isa_dispatch *dispatch)
{
    if (!dispatch)
        return;
    isa_code_release(dispatch->code);
    free(dispatch);
}
