#include "gpu/dispatch.h"

#include "base/rules.h"
#include "gpu/engine.h"
#include "gpu/queue_error.h"
#include "gpu/reserve_scratch.h"
#include "gpu/scratch.h"
#include "memory/view.h"
#include "memory/vm.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#define MAX_GROUP_SIZE 1024
#define DESCRIPTOR_ALIGNMENT 64
#define STALLED_SLICES 32

static uint32_t dimension_count(const union aql_packet *body)
{
    return body->dispatch.setup & 3U;
}

static bool validate_sizes(const struct packet *packet)
{
    const union aql_packet *body = &packet->body;
    bool is_empty = dimension_count(body) == 0;
    uint64_t group_size = 1;
    uint32_t most_lds = packet->queue->gpu->chip->lds_kibibytes * 1024;

    for (uint32_t i = 0; i < dimension_count(body); i++) {
        is_empty |= !body->dispatch.grid[i] || !body->dispatch.group[i];
        group_size *= body->dispatch.group[i];
    }
    if (is_empty)
        fault_packet(packet, QUEUE_ERROR_DIMENSIONS, "a dispatch has no dimensions, or one of size 0");
    else if (group_size > MAX_GROUP_SIZE)
        fault_packet(packet, QUEUE_ERROR_GROUP_SIZE, "a workgroup of %" PRIu64 " exceeds %u", group_size,
                     MAX_GROUP_SIZE);
    else if (body->dispatch.lds_bytes > most_lds)
        fault_packet(packet, QUEUE_ERROR_LDS_SIZE, "%u bytes of LDS exceed %u", body->dispatch.lds_bytes, most_lds);
    return !packet->queue->failed;
}

static bool validate_kernargs(const struct packet *packet)
{
    struct gpu *gpu = packet->queue->gpu;
    uint64_t address = packet->body.dispatch.kernargs;
    const struct mapping *mapping = vm_find(gpu, address);
    bool is_fetched = gpu->chip->needs_executable_kernargs && mapping && (mapping->flags & KFD_MEMORY_VRAM);

    return !packet->descriptor.kernarg_bytes ||
           engine_translate(gpu, address, 1, is_fetched ? ISA_ACCESS_FETCH : ISA_ACCESS_READ,
                            "a dispatch, for its kernargs,");
}

bool dispatch_validate(const struct packet *packet)
{
    uint64_t code = packet->body.dispatch.kernel_object;

    if (!validate_sizes(packet))
        return false;
    if (!code || code % DESCRIPTOR_ALIGNMENT) {
        fault_packet(packet, QUEUE_ERROR_CODE, "%#" PRIx64 " is no kernel object", code);
        return false;
    }
    return engine_translate(packet->queue->gpu, code, sizeof(packet->descriptor), ISA_ACCESS_READ,
                            "a dispatch, for its kernel descriptor,") &&
           validate_kernargs(packet);
}

static void describe_launch(const struct dispatch *dispatch, struct isa_launch *launch)
{
    const struct packet *packet = dispatch->packet;
    const struct queue *queue = packet->queue;
    union aql_packet *copy = &queue->packet_copies[dispatch->packet_copy];

    *copy = packet->body;
    for (uint32_t i = dimension_count(copy); i < 3; i++) {
        copy->dispatch.grid[i] = 1;
        copy->dispatch.group[i] = 1;
    }
    *launch = (struct isa_launch){
        .packet_address = queue_packet_copy_address(queue, dispatch->packet_copy),
        .queue_address = queue->record_address,
        .dispatch_id = packet->index,
        .lds_aperture_high = queue->record->lds_aperture_high,
        .scratch_aperture_high = queue->record->scratch_aperture_high,
        .scratch_wave_bytes = scratch_wave_bytes(queue),
        .seed = vgpu.settings.seed,
        .poisons_every_wave = rule_is_strict(RULE_POISON),
        .allows_overruns = !rule_is_strict(RULE_REAL_LIMITS),
        .gpu_index = queue->gpu->index,
        .chip_name = queue->gpu->chip->name,
        .checks_waits = rule_is_strict(RULE_REAL_LIMITS),
    };
    memcpy(launch->packet, copy, sizeof(launch->packet));
    memcpy(launch->descriptor, &packet->descriptor, sizeof(launch->descriptor));
    memcpy(launch->scratch_descriptor, queue->record->scratch_descriptor, sizeof(launch->scratch_descriptor));
}

static struct unit_load unit_capacity(const struct chip *chip)
{
    return (struct unit_load){SIMDS_PER_UNIT * chip->waves_per_simd, SIMDS_PER_UNIT * chip->registers_per_simd,
                              chip->cus_per_unit * chip->lds_kibibytes * 1024};
}

/* How many more workgroups fit beside `used`. */
static uint64_t room_in_unit(const struct dispatch *dispatch, const struct unit_load *used)
{
    struct unit_load capacity = unit_capacity(dispatch->packet->queue->gpu->chip);
    const struct unit_load *load = &dispatch->load;
    uint64_t room = (capacity.waves - used->waves) / load->waves;

    if (load->registers)
        room = minimum(room, (capacity.registers - used->registers) / load->registers);
    return load->lds_bytes ? minimum(room, (capacity.lds_bytes - used->lds_bytes) / load->lds_bytes) : room;
}

uint64_t dispatch_capacity(const struct dispatch *dispatch)
{
    return queue_enabled_units(dispatch->packet->queue) * room_in_unit(dispatch, &(struct unit_load){0});
}

static bool measure(struct dispatch *dispatch)
{
    const struct packet *packet = dispatch->packet;
    const struct isa_dispatch_shape *shape = isa_dispatch_shape(dispatch->program);
    uint32_t waves = shape->waves_per_group;

    dispatch->shape = shape;
    dispatch->load = (struct unit_load){
        waves, waves * shape->vgprs * shape->wave_size / packet->queue->gpu->chip->wave_size, shape->lds_bytes};
    dispatch->scratch_waves = packet->body.dispatch.scratch_bytes ? scratch_wave_count(packet->queue) : 0;
    if (__builtin_mul_overflow((uint64_t)shape->group_count[0] * shape->group_count[1], shape->group_count[2],
                               &dispatch->group_count))
        dispatch->group_count = UINT64_MAX;

    if (room_in_unit(dispatch, &(struct unit_load){0}) == 0)
        fault_packet(packet, QUEUE_ERROR_REGISTERS, "%u waves of %u registers do not fit a compute unit", waves,
                     shape->vgprs);
    else if (packet->body.dispatch.scratch_bytes && dispatch->scratch_waves < waves)
        fault_packet(packet, QUEUE_ERROR_REGISTERS, "the queue has scratch for %u waves, and a workgroup has %u",
                     dispatch->scratch_waves, waves);
    return !packet->queue->failed;
}

struct dispatch *dispatch_create(struct packet *packet)
{
    struct queue *queue = packet->queue;
    struct dispatch *dispatch = allocate(sizeof(*dispatch));
    struct isa_launch *launch = &dispatch->launch;
    const char *error = NULL;

    if (!queue->gpu->code)
        queue->gpu->code = require_memory(isa_code_create(queue->gpu->chip->target, vgpu.settings.host_vectors));
    dispatch->packet = packet;
    dispatch->packet_copy = __builtin_ctz(~queue->running);
    queue->running |= 1U << dispatch->packet_copy;
    describe_launch(dispatch, launch);
    observers_adjust_launch(launch);

    dispatch->program = isa_dispatch_create(queue->gpu->code, launch, &error);
    if (!dispatch->program)
        fault_packet(packet, QUEUE_ERROR_CODE, "%s", error);
    if (!dispatch->program || !measure(dispatch)) {
        dispatch_destroy(dispatch);
        return NULL;
    }
    dispatch->observed = observers_begin_dispatch(launch, dispatch->shape);
    return dispatch;
}

struct packet *dispatch_destroy(struct dispatch *dispatch)
{
    struct packet *packet = dispatch->packet;

    if (dispatch->observed)
        observers_end_dispatch(dispatch->observed);
    if (dispatch->program)
        isa_dispatch_destroy(dispatch->program);
    isa_dispatch_destroy(dispatch->reserve_program);
    in_flight_land(packet->queue->gpu);
    packet->queue->running &= ~(1U << dispatch->packet_copy);
    free(dispatch);
    return packet;
}

/* Each die has its own part of the queue's scratch. */
static bool find_scratch(const struct dispatch *dispatch, uint32_t die, uint32_t *found)
{
    const bool *in_use = dispatch->packet->queue->scratch_in_use;
    uint32_t waves = dispatch->load.waves;

    *found = die * dispatch->scratch_waves;
    if (!dispatch->scratch_waves)
        return true;
    for (; *found + waves <= (die + 1) * dispatch->scratch_waves; *found += waves) {
        if (!memchr(in_use + *found, true, waves))
            return true;
    }
    return false;
}

static uint64_t reserve_wave_bytes(const struct dispatch *dispatch)
{
    uint64_t lane_bytes = round_up(dispatch->packet->body.dispatch.scratch_bytes, sizeof(uint32_t));
    return round_up(lane_bytes * dispatch->shape->wave_size, PAGE_BYTES);
}

static uint64_t reserve_group_bytes(const struct dispatch *dispatch)
{
    return dispatch->load.waves * reserve_wave_bytes(dispatch);
}

static bool find_reserve_scratch(const struct dispatch *dispatch, uint32_t *found)
{
    uint64_t offset = 0;
    if (!reserve_scratch_find(dispatch->packet->queue->gpu, reserve_group_bytes(dispatch), &offset))
        return false;
    *found = offset / reserve_wave_bytes(dispatch);
    return true;
}

static struct isa_dispatch *reserve_program(struct dispatch *dispatch)
{
    if (dispatch->reserve_program)
        return dispatch->reserve_program;

    struct isa_launch launch = dispatch->launch;
    const char *error = NULL;

    /* The address is the first 48 bits of the descriptor. */
    launch.scratch_descriptor[0] = (uint32_t)RESERVE_SCRATCH_ADDRESS;
    launch.scratch_descriptor[1] = (launch.scratch_descriptor[1] & 0xffff0000) | RESERVE_SCRATCH_ADDRESS >> 32;
    launch.scratch_wave_bytes = reserve_wave_bytes(dispatch);
    dispatch->reserve_program =
        require_memory(isa_dispatch_create(dispatch->packet->queue->gpu->code, &launch, &error));
    return dispatch->reserve_program;
}

/*
 * Finds a die, a compute unit and scratch for the workgroup. Unit N belongs to die N modulo the count of dies, and
 * workgroups go round the dies while those have room.
 */
static bool find_place(const struct dispatch *dispatch, struct workgroup *group)
{
    const struct queue *queue = dispatch->packet->queue;
    const struct gpu *gpu = queue->gpu;
    uint32_t dies = gpu->settings->dies;
    uint32_t shown = gpu_unit_count(gpu);
    uint32_t units = shown + (gpu->reserve_units && queue_enabled_units(queue) == shown ? gpu->reserve_units : 0);

    for (uint32_t tried = 0; tried < dies; tried++) {
        group->die = (dispatch->groups_started + tried) % dies;
        for (group->unit = group->die; group->unit < units; group->unit += dies) {
            if ((group->unit >= shown || !queue->unit_disabled[group->unit]) &&
                room_in_unit(dispatch, &gpu->units[group->unit]) > 0)
                break;
        }
        if (group->unit >= units)
            continue;
        group->in_reserve_scratch = !find_scratch(dispatch, group->die, &group->scratch_slot);
        if (!group->in_reserve_scratch || (units > shown && find_reserve_scratch(dispatch, &group->scratch_slot)))
            return true;
    }
    return false;
}

/* `sign` is 1 to take the room and -1 to give it back. */
static void occupy(const struct workgroup *group, int sign)
{
    struct dispatch *dispatch = group->dispatch;
    struct queue *queue = dispatch->packet->queue;
    struct unit_load *used = &queue->gpu->units[group->unit];

    used->waves += sign * dispatch->load.waves;
    used->registers += sign * dispatch->load.registers;
    used->lds_bytes += sign * dispatch->load.lds_bytes;
    dispatch->groups_resident += sign;
    queue->gpu->resident_groups += sign;
    if (group->in_reserve_scratch)
        (sign > 0 ? reserve_scratch_take : reserve_scratch_give_back)(
            queue->gpu, group->scratch_slot * reserve_wave_bytes(dispatch), reserve_group_bytes(dispatch));
    else if (dispatch->scratch_waves)
        memset(queue->scratch_in_use + group->scratch_slot, sign > 0, dispatch->load.waves);
}

/* Workgroups start in order, as on hardware: look-back scans wait for earlier ones. */
bool dispatch_start_group(struct dispatch *dispatch, struct workgroup *group)
{
    if (dispatch->groups_started == dispatch->group_count || queue_is_stopped(dispatch->packet->queue) ||
        !find_place(dispatch, group))
        return false;

    const uint32_t *count = dispatch->shape->group_count;
    uint64_t number = dispatch->groups_started++;
    group->id[0] = number % count[0];
    group->id[1] = number / count[0] % count[1];
    group->id[2] = number / count[0] / count[1];
    group->dispatch = dispatch;
    group->program = group->in_reserve_scratch ? reserve_program(dispatch) : dispatch->program;
    group->has_run = false;
    group->view = view_open(dispatch->packet->queue->gpu, group->die, dispatch->shape);
    group->observed = dispatch->observed ? observers_begin_group(dispatch->observed) : NULL;
    occupy(group, 1);
    return true;
}

static uint32_t whole_reserve(const struct gpu *gpu)
{
    return (gpu->settings->most_compute_units / gpu->chip->cus_per_unit) - gpu_unit_count(gpu);
}

bool dispatch_make_room(const struct dispatch *dispatch)
{
    struct gpu *gpu = dispatch->packet->queue->gpu;

    if (dispatch->groups_started == dispatch->group_count)
        return false;
    gpu->reserve_units = whole_reserve(gpu);
    return find_place(dispatch, &(struct workgroup){0});
}

uint32_t dispatch_withheld_card(const struct dispatch *dispatch)
{
    const struct gpu *gpu = dispatch->packet->queue->gpu;
    uint64_t reserve_groups = whole_reserve(gpu) * room_in_unit(dispatch, &(struct unit_load){0});
    bool lacks_scratch = reserve_groups * reserve_group_bytes(dispatch) > RESERVE_SCRATCH_BYTES;
    uint32_t usable = lacks_scratch ? gpu->settings->compute_units : gpu->settings->most_compute_units;
    bool is_whole_card = gpu->settings->dies == gpu->chip->dies;

    return is_whole_card && usable < gpu->chip->compute_units ? gpu->chip->compute_units : 0;
}

void dispatch_note_slice(const struct workgroup *group)
{
    struct gpu *gpu = group->dispatch->packet->queue->gpu;
    uint32_t shown = gpu_unit_count(gpu);

    if (++gpu->slices_without_end < (uint64_t)STALLED_SLICES * gpu->resident_groups)
        return;
    gpu->slices_without_end = 0;
    gpu->reserve_units = minimum(shown + (2 * gpu->reserve_units), whole_reserve(gpu));
}

void dispatch_end_group(struct workgroup *group)
{
    struct gpu *gpu = group->dispatch->packet->queue->gpu;

    gpu->slices_without_end = 0;
    gpu->reserve_units = 0;
    if (group->observed)
        observers_end_group(group->observed);
    view_close(group->view);
    occupy(group, -1);
}
