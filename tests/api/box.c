/* Copies and fills of two and three dimensions, against the same done on the CPU. */
#include "suite.h"

enum {
    SPACE = 64 * 1024, /* holds every box below */
    TURNS = 3
};

enum home {
    PAGEABLE,
    PINNED,
    DEVICE,
    HOMES
};

struct side {
    enum home home;
    uint8_t *memory;
    uint8_t *model; /* what it should hold */
    size_t pitch, rows;
    hipPos at;
};

struct box {
    struct side to, from;
    hipExtent extent;
    hipStream_t stream;
};

static size_t random_up_to(uint32_t *random, size_t most)
{
    return next_random(random) % (most + 1);
}

/* Its pitch and place have any alignment. */
static struct side random_side(uint32_t *random, enum home home, hipExtent extent)
{
    struct side side = {home, .model = pattern_buffer(SPACE, next_random(random))};
    side.at = make_hipPos(random_up_to(random, 20), random_up_to(random, 2), random_up_to(random, 2));
    side.pitch = side.at.x + extent.width + random_up_to(random, 20);
    side.rows = side.at.y + extent.height + random_up_to(random, 2);
    side.memory = home == DEVICE
                      ? device_copy_of(side.model, SPACE)
                      : memcpy(home == PINNED ? pinned_buffer(SPACE) : host_buffer(SPACE), side.model, SPACE);
    return side;
}

static hipExtent random_extent(uint32_t *random, bool volume)
{
    return make_hipExtent(random_up_to(random, 300) + 1, random_up_to(random, 8) + 2,
                          volume ? random_up_to(random, 3) + 2 : 1);
}

static size_t offset_of(const struct side *side, size_t y, size_t z)
{
    return ((side->at.z + z) * side->rows + side->at.y + y) * side->pitch + side->at.x;
}

static uint8_t *corner(const struct side *side)
{
    return side->memory + offset_of(side, 0, 0);
}

static void check_side(const struct side *side)
{
    OK(hipDeviceSynchronize());
    CHECK_BYTES(side->home == DEVICE ? downloaded(side->memory, SPACE) : side->memory, side->model, SPACE);
}

static hipMemcpyKind kind_of(const struct box *box)
{
    static const hipMemcpyKind kinds[2][2] = {{hipMemcpyHostToHost, hipMemcpyHostToDevice},
                                              {hipMemcpyDeviceToHost, hipMemcpyDeviceToDevice}};
    return kinds[box->from.home == DEVICE][box->to.home == DEVICE];
}

static void check_copies(hipError_t (*copy)(const struct box *box), bool volume)
{
    uint32_t random = suite_seed();
    hipStream_t stream = new_stream(hipStreamDefault);
    for (unsigned turn = 0; turn < TURNS * HOMES * HOMES; turn++) {
        struct box box = {.extent = random_extent(&random, volume), .stream = stream};
        box.to = random_side(&random, turn % HOMES, box.extent);
        box.from = random_side(&random, turn / HOMES % HOMES, box.extent);
        for (size_t z = 0; z < box.extent.depth; z++)
            for (size_t y = 0; y < box.extent.height; y++)
                memcpy(box.to.model + offset_of(&box.to, y, z), box.from.model + offset_of(&box.from, y, z),
                       box.extent.width);
        OK(copy(&box));
        check_side(&box.to);
    }
}

#define ROWS_OF(box)                                                                                                   \
    corner(&(box)->to), (box)->to.pitch, corner(&(box)->from), (box)->from.pitch, (box)->extent.width,                 \
        (box)->extent.height, kind_of(box)

static hipError_t copy_rows(const struct box *box)
{
    return hipMemcpy2D(ROWS_OF(box));
}

static hipError_t queue_rows(const struct box *box)
{
    return hipMemcpy2DAsync(ROWS_OF(box), box->stream);
}

CASE(rows_are_copied_between_every_kind_of_memory, "hipMemcpy2D hipMemcpy2DAsync", ANYWHERE)
{
    check_copies(copy_rows, false);
    check_copies(queue_rows, false);
}

static hipMemoryType type_of(const struct side *side)
{
    return side->home == DEVICE ? hipMemoryTypeDevice : hipMemoryTypeHost;
}

static uint8_t *slice_of(const struct side *side)
{
    return side->memory + side->at.z * side->rows * side->pitch;
}

static hip_Memcpy2D driver_rows(const struct box *box)
{
    return (hip_Memcpy2D){
        .srcXInBytes = box->from.at.x,
        .srcY = box->from.at.y,
        .srcMemoryType = type_of(&box->from),
        .srcHost = slice_of(&box->from),
        .srcDevice = (hipDeviceptr_t)slice_of(&box->from),
        .srcPitch = box->from.pitch,
        .dstXInBytes = box->to.at.x,
        .dstY = box->to.at.y,
        .dstMemoryType = type_of(&box->to),
        .dstHost = slice_of(&box->to),
        .dstDevice = (hipDeviceptr_t)slice_of(&box->to),
        .dstPitch = box->to.pitch,
        .WidthInBytes = box->extent.width,
        .Height = box->extent.height,
    };
}

static hipError_t copy_driver_rows(const struct box *box)
{
    hip_Memcpy2D rows = driver_rows(box);
    return hipMemcpyParam2D(&rows);
}

static hipError_t queue_driver_rows(const struct box *box)
{
    hip_Memcpy2D rows = driver_rows(box);
    return hipMemcpyParam2DAsync(&rows, box->stream);
}

static hipError_t copy_unaligned_rows(const struct box *box)
{
    hip_Memcpy2D rows = driver_rows(box);
    return hipDrvMemcpy2DUnaligned(&rows);
}

CASE(driver_style_rows_are_copied, "hipMemcpyParam2D hipMemcpyParam2DAsync hipDrvMemcpy2DUnaligned", ANYWHERE)
{
    check_copies(copy_driver_rows, false);
    check_copies(queue_driver_rows, false);
    check_copies(copy_unaligned_rows, false);
}

static hipMemcpy3DParms volume_of(const struct box *box)
{
    return (hipMemcpy3DParms){
        .srcPos = box->from.at,
        .srcPtr = make_hipPitchedPtr(box->from.memory, box->from.pitch, box->from.pitch, box->from.rows),
        .dstPos = box->to.at,
        .dstPtr = make_hipPitchedPtr(box->to.memory, box->to.pitch, box->to.pitch, box->to.rows),
        .extent = box->extent,
        .kind = kind_of(box),
    };
}

static hipError_t copy_volume(const struct box *box)
{
    hipMemcpy3DParms volume = volume_of(box);
    return hipMemcpy3D(&volume);
}

static hipError_t queue_volume(const struct box *box)
{
    hipMemcpy3DParms volume = volume_of(box);
    return hipMemcpy3DAsync(&volume, box->stream);
}

CASE(volumes_are_copied_between_every_kind_of_memory, "hipMemcpy3D hipMemcpy3DAsync", ANYWHERE)
{
    check_copies(copy_volume, true);
    check_copies(queue_volume, true);
}

static HIP_MEMCPY3D driver_volume(const struct box *box)
{
    return (HIP_MEMCPY3D){
        .srcXInBytes = box->from.at.x,
        .srcY = box->from.at.y,
        .srcZ = box->from.at.z,
        .srcMemoryType = type_of(&box->from),
        .srcHost = box->from.memory,
        .srcDevice = (hipDeviceptr_t)box->from.memory,
        .srcPitch = box->from.pitch,
        .srcHeight = box->from.rows,
        .dstXInBytes = box->to.at.x,
        .dstY = box->to.at.y,
        .dstZ = box->to.at.z,
        .dstMemoryType = type_of(&box->to),
        .dstHost = box->to.memory,
        .dstDevice = (hipDeviceptr_t)box->to.memory,
        .dstPitch = box->to.pitch,
        .dstHeight = box->to.rows,
        .WidthInBytes = box->extent.width,
        .Height = box->extent.height,
        .Depth = box->extent.depth,
    };
}

static hipError_t copy_driver_volume(const struct box *box)
{
    HIP_MEMCPY3D volume = driver_volume(box);
    return hipDrvMemcpy3D(&volume);
}

static hipError_t queue_driver_volume(const struct box *box)
{
    HIP_MEMCPY3D volume = driver_volume(box);
    return hipDrvMemcpy3DAsync(&volume, box->stream);
}

CASE(driver_style_volumes_are_copied, "hipDrvMemcpy3D hipDrvMemcpy3DAsync", ANYWHERE)
{
    check_copies(copy_driver_volume, true);
    check_copies(queue_driver_volume, true);
}

CASE(rows_and_volumes_are_filled, "hipMemset2D hipMemset2DAsync hipMemset3D hipMemset3DAsync", ANYWHERE)
{
    uint32_t random = suite_seed();
    hipStream_t stream = new_stream(hipStreamDefault);
    for (int turn = 0; turn < 8 * TURNS; turn++) {
        hipExtent extent = random_extent(&random, turn % 4 >= 2);
        struct side side = random_side(&random, turn / 4 % 2 ? PINNED : DEVICE, extent);
        hipPitchedPtr pitched = make_hipPitchedPtr(corner(&side), side.pitch, extent.width, side.rows);
        for (size_t z = 0; z < extent.depth; z++)
            for (size_t y = 0; y < extent.height; y++)
                memset(side.model + offset_of(&side, y, z), turn, extent.width);
        OK(turn % 4 == 0   ? hipMemset2D(pitched.ptr, side.pitch, turn, extent.width, extent.height)
           : turn % 4 == 1 ? hipMemset2DAsync(pitched.ptr, side.pitch, turn, extent.width, extent.height, stream)
           : turn % 4 == 2 ? hipMemset3D(pitched, turn, extent)
                           : hipMemset3DAsync(pitched, turn, extent, stream));
        check_side(&side);
    }
}

CASE(rows_wider_than_their_pitch_are_refused, "hipMemcpy2D hipMemset2D", ANYWHERE)
{
    void *device = device_buffer(4 * KIB);
    void *host = host_buffer(4 * KIB);
    FAILS(hipMemcpy2D(device, 64, host, 128, 100, 2, hipMemcpyHostToDevice), hipErrorInvalidPitchValue);
    FAILS(hipMemcpy2D(device, 128, host, 64, 100, 2, hipMemcpyHostToDevice), hipErrorInvalidPitchValue);
    FAILS(hipMemset2D(device, 64, 1, 100, 2), hipErrorInvalidValue);
    SUCCEEDS(hipMemcpy2D(device, 128, host, 128, 100, 0, hipMemcpyHostToDevice));
    CHECK_EQUAL(device_word(device), 0);
}

CASE(box_that_leaves_its_allocation_is_refused, "hipMemcpy2D hipMemset2D hipMemset3D", LIBHIP_ONLY)
{
    void *device = device_buffer(4 * KIB);
    void *host = host_buffer(8 * KIB);
    FAILS(hipMemcpy2D(device, 128, host, 128, 100, 33, hipMemcpyHostToDevice), hipErrorInvalidValue);
    FAILS(hipMemset2D(device, (size_t)1 << 63, 1, 100, 3), hipErrorInvalidValue);
    FAILS(hipMemset3D(make_hipPitchedPtr(device, 128, 100, 8), 1, make_hipExtent(100, 8, 5)), hipErrorInvalidValue);
    CHECK_EQUAL(device_word(device), 0);
}

static void release(void *memory)
{
    (void)hipFree(memory);
}

CASE(pitched_volume_is_all_there, "hipMalloc3D hipMemAllocPitch", ANYWHERE)
{
    hipPitchedPtr volume = {0};
    hipDeviceptr_t rows = 0;
    size_t pitch = 0;
    OK(hipMalloc3D(&volume, make_hipExtent(100, 7, 3)));
    at_case_end(release, volume.ptr);
    REQUIRE(volume.pitch >= 100 && volume.xsize == 100 && volume.ysize == 7);
    OK(hipMemset(volume.ptr, 1, volume.pitch * 7 * 3));
    CHECK_EQUAL(device_word((char *)volume.ptr + volume.pitch * 7 * 3 - 4), 0x01010101);

    OK(hipMemAllocPitch(&rows, &pitch, 100, 7, 4));
    at_case_end(release, (void *)rows);
    REQUIRE(pitch >= 100);
    OK(hipMemset((void *)rows, 2, pitch * 7));
    CHECK_EQUAL(device_word((char *)rows + pitch * 7 - 4), 0x02020202);
    FAILS(hipMemAllocPitch(&rows, &pitch, 100, 7, 3), hipErrorInvalidValue);
}

/* Large enough, and aligned enough, for a DMA engine's rectangle. */
CASE(large_volume_goes_to_the_device_and_back, "hipMemcpy3D", ANYWHERE)
{
    const size_t width = 301, height = 40, depth = 3, host_pitch = 320, device_pitch = 512, rows = 44;
    size_t host_size = host_pitch * rows * depth;
    size_t device_size = device_pitch * rows * depth;
    uint8_t *source = memcpy(pinned_buffer(host_size), pattern_buffer(host_size, 1), host_size);
    uint8_t *back = pinned_buffer(host_size);
    uint8_t *device = device_buffer(device_size);
    uint8_t *expected_on_device = host_buffer(device_size);
    uint8_t *expected_back = host_buffer(host_size);
    for (size_t z = 0; z < depth; z++) {
        for (size_t row = z * rows; row < z * rows + height; row++) {
            memcpy(expected_on_device + row * device_pitch, source + row * host_pitch, width);
            memcpy(expected_back + row * host_pitch, source + row * host_pitch, width);
        }
    }

    hipMemcpy3DParms copy = {.srcPtr = make_hipPitchedPtr(source, host_pitch, width, rows),
                             .dstPtr = make_hipPitchedPtr(device, device_pitch, width, rows),
                             .extent = make_hipExtent(width, height, depth),
                             .kind = hipMemcpyDefault};
    OK(hipMemcpy3D(&copy));
    CHECK_DEVICE_BYTES(device, expected_on_device, device_size);
    copy.srcPtr = copy.dstPtr;
    copy.dstPtr = make_hipPitchedPtr(back, host_pitch, width, rows);
    OK(hipMemcpy3D(&copy));
    CHECK_DEVICE_BYTES(back, expected_back, host_size);
}
