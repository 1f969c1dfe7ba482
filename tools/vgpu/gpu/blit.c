#include "gpu/blit.h"

#include "gpu/engine.h"
#include "gpu/observers.h"
#include "gpu/queue_error.h"
#include "memory/vm.h"

#define ENGINE "ROCr's copy or fill kernel"
/* ROCr builds these kernels behind an amd_kernel_code_t, where a compiler would put a 64-byte descriptor. */
#define OLD_HEADER_BYTES 256

/* A copy has a source and a destination for the start of each phase, and for the end. */
union blit_arguments {
    struct {
        uint64_t start, second_phase, end;
        uint32_t value, work_items;
    } fill;
    struct {
        uint64_t ranges[5][2];
        uint32_t work_items;
    } aligned;
    struct {
        uint64_t ranges[3][2];
        uint32_t work_items;
    } misaligned;
};

bool blit_is_rocr_kernel(const struct packet *packet)
{
    const struct mapping *code = vm_find(packet->queue->gpu, packet->body.dispatch.kernel_object);
    return code && !(code->flags & KFD_MEMORY_VRAM) && packet->descriptor.entry_offset == OLD_HEADER_BYTES &&
           packet->descriptor.kernarg_bytes == 0;
}

static bool phases_agree(const uint64_t (*ranges)[2], size_t count)
{
    for (size_t i = 1; i < count; i++) {
        if (ranges[i][0] < ranges[i - 1][0] || ranges[i][0] - ranges[0][0] != ranges[i][1] - ranges[0][1])
            return false;
    }
    return true;
}

enum blit_kind {
    BLIT_UNKNOWN,
    BLIT_ALIGNED_COPY,
    BLIT_MISALIGNED_COPY,
    BLIT_FILL,
};

/* The three kernels are told apart by where their arguments repeat the size of the grid. */
static enum blit_kind kind_of(const struct packet *packet, const union blit_arguments *arguments)
{
    uint32_t grid = packet->body.dispatch.grid[0];

    if (arguments->aligned.work_items == grid && phases_agree(arguments->aligned.ranges, 5))
        return BLIT_ALIGNED_COPY;
    if (arguments->misaligned.work_items == grid && phases_agree(arguments->misaligned.ranges, 3))
        return BLIT_MISALIGNED_COPY;
    return arguments->fill.work_items == grid ? BLIT_FILL : BLIT_UNKNOWN;
}

bool blit_is_left_to_host(const struct packet *packet)
{
    if (!packet->from_rocr || vgpu.settings.strict || observers_exist())
        return false;

    const union blit_arguments *arguments =
        vm_translate(packet->queue->gpu, packet->body.dispatch.kernargs, sizeof(*arguments), ISA_ACCESS_READ);
    return arguments && kind_of(packet, arguments) != BLIT_UNKNOWN;
}

void blit_run_on_host(const struct packet *packet)
{
    struct gpu *gpu = packet->queue->gpu;
    const union blit_arguments *arguments =
        engine_translate(gpu, packet->body.dispatch.kernargs, sizeof(*arguments), ISA_ACCESS_READ, ENGINE);
    if (!arguments)
        return;

    const uint64_t(*ranges)[2] = arguments->aligned.ranges;
    enum blit_kind kind = kind_of(packet, arguments);
    if (kind == BLIT_UNKNOWN)
        fault_packet(packet, QUEUE_ERROR_CODE, "this kernel of ROCr's is unknown, and kernels do not run");
    else if (kind == BLIT_FILL)
        engine_fill(gpu, arguments->fill.start, arguments->fill.value, arguments->fill.end - arguments->fill.start,
                    ENGINE);
    else
        engine_copy(gpu, ranges[0][1], ranges[0][0], ranges[kind == BLIT_ALIGNED_COPY ? 4 : 2][0] - ranges[0][0],
                    ENGINE);
}
