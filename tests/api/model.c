#include "model.h"

#include <stdlib.h>

#include "kernels.h"

enum {
    MOST_STEP_WORDS = 300,
    MOST_ROWS = 9,
};

void buffer_allocate_on_host(struct buffer *buffer)
{
    void **address = (void **)&buffer->address;
    if (buffer->kind >= BUFFER_REGISTERED)
        REQUIRE(posix_memalign(address, 4096, (buffer->size + 4095) / 4096 * 4096) == 0);
    else
        OK(hipHostMalloc(address, buffer->size,
                         hipHostMallocPortable | (buffer->kind == BUFFER_PINNED ? 0 : hipHostMallocNonCoherent)));
    if (buffer->kind == BUFFER_REGISTERED)
        OK(hipHostRegister(*address, buffer->size, hipHostRegisterPortable | hipHostRegisterMapped));
    if (buffer->kind != BUFFER_PAGEABLE)
        OK(hipHostGetDevicePointer((void **)&buffer->in_kernels, *address, 0));
    buffer->reached_by = buffer->kind == BUFFER_PAGEABLE ? 0 : 3;
}

void buffer_free(const struct buffer *buffer)
{
    if (buffer->kind == BUFFER_REGISTERED)
        OK(hipHostUnregister(buffer->address));
    if (buffer->kind >= BUFFER_REGISTERED)
        free(buffer->address);
    else
        OK(buffer_is_on_host(buffer) ? hipHostFree(buffer->address) : hipFree(buffer->address));
}

/* Mostly short, so that operations are quick; now and then past each size at which a copy takes another way. */
static size_t random_length(uint32_t *random, size_t limit)
{
    static const size_t reaches[] = {64, 512, 512, 4 * KIB, 4 * KIB, 40 * KIB, 40 * KIB, 0};
    size_t reach = reaches[random_below(random, COUNT_OF(reaches))];
    if (!reach)
        return limit - random_below(random, limit / 8 + 1);
    return 1 + random_below(random, reach < limit ? reach : limit);
}

/* Mostly near the start, so that operations overlap. */
static size_t random_offset(uint32_t *random, size_t room)
{
    return random_below(random, random_below(random, 4) && room > 256 ? 256 : room + 1);
}

static bool is_possible(enum operation_kind kind, int device, const struct buffer *to, const struct buffer *from)
{
    switch (kind) {
    case OPERATION_KERNEL:
        return to->reached_by & from->reached_by & 1U << device;
    case OPERATION_HOST_FUNCTION:
        return buffer_is_on_host(to) && buffer_is_on_host(from);
    case OPERATION_FILL:
    case OPERATION_FILL_WORDS:
        return to->reached_by & 1U << device;
    default:
        return true;
    }
}

struct operation operation_plan(uint32_t *random, int device, const struct buffer *to, const struct buffer *from)
{
    static const enum operation_kind kinds[] = {
        OPERATION_KERNEL,        OPERATION_KERNEL,        OPERATION_KERNEL, OPERATION_KERNEL,
        OPERATION_HOST_FUNCTION, OPERATION_COPY,          OPERATION_COPY,   OPERATION_COPY,
        OPERATION_PITCHED_COPY,  OPERATION_HOST_FUNCTION, OPERATION_FILL,   OPERATION_FILL_WORDS,
    };
    struct operation operation = {.height = 1, .salt = next_random(random)};
    do
        operation.kind = kinds[random_below(random, COUNT_OF(kinds))];
    while (!is_possible(operation.kind, device, to, from));

    size_t limit = to->size < from->size ? to->size : from->size;
    bool steps = operation.kind == OPERATION_KERNEL || operation.kind == OPERATION_HOST_FUNCTION;
    size_t unit = steps || operation.kind == OPERATION_FILL_WORDS ? sizeof(uint32_t) : 1;
    if (operation.kind == OPERATION_PITCHED_COPY)
        operation.height = 2 + random_below(random, MOST_ROWS - 1);
    limit /= operation.height;
    size_t most_units =
        operation.kind == OPERATION_COPY || limit / unit < MOST_STEP_WORDS ? limit / unit : MOST_STEP_WORDS;
    operation.width = unit * random_length(random, most_units);
    operation.to_pitch = operation.width + random_offset(random, limit - operation.width);
    operation.from_pitch = operation.width + random_offset(random, limit - operation.width);

    size_t to_span = operation.to_pitch * (operation.height - 1) + operation.width;
    size_t from_span = operation.from_pitch * (operation.height - 1) + operation.width;
    size_t to_offset = random_offset(random, to->size - to_span) / unit * unit;
    size_t from_offset = random_offset(random, from->size - from_span) / unit * unit;
    bool by_gpu = operation.kind == OPERATION_KERNEL || operation.kind >= OPERATION_FILL;
    operation.to = (by_gpu ? to->in_kernels : to->address) + to_offset;
    operation.from = (operation.kind == OPERATION_KERNEL ? from->in_kernels : from->address) + from_offset;
    operation.model_to = to->model + to_offset;
    operation.model_from = from->model + from_offset;
    return operation;
}

struct operation operation_plan_clearing(uint32_t *random, const struct buffer *buffer)
{
    return (struct operation){.kind = OPERATION_FILL,
                              .to = buffer->in_kernels,
                              .model_to = buffer->model,
                              .width = buffer->size,
                              .salt = next_random(random)};
}

static void step_words(const struct operation *operation, void *to, const void *from)
{
    uint32_t *words = to;
    for (size_t i = 0; i < operation->width / sizeof(*words); i++)
        words[i] = STEP(words[i], ((const uint32_t *)from)[i], operation->salt);
}

static void step_on_host(void *data)
{
    const struct operation *operation = data;
    step_words(operation, operation->to, operation->from);
}

void operation_submit(struct operation *operation, hipStream_t stream)
{
    uint32_t words = (uint32_t)(operation->width / sizeof(uint32_t));
    switch (operation->kind) {
    case OPERATION_KERNEL:
        OK(launch_step(stream, (uint32_t *)operation->to, (uint32_t *)operation->from, operation->salt, words));
        break;
    case OPERATION_HOST_FUNCTION:
        OK(hipLaunchHostFunc(stream, step_on_host, operation));
        break;
    case OPERATION_COPY:
        OK(hipMemcpyAsync(operation->to, operation->from, operation->width, hipMemcpyDefault, stream));
        break;
    case OPERATION_PITCHED_COPY:
        OK(hipMemcpy2DAsync(operation->to, operation->to_pitch, operation->from, operation->from_pitch,
                            operation->width, operation->height, hipMemcpyDefault, stream));
        break;
    case OPERATION_FILL:
        OK(hipMemsetAsync(operation->to, (uint8_t)operation->salt, operation->width, stream));
        break;
    case OPERATION_FILL_WORDS:
        OK(hipMemsetD32Async((hipDeviceptr_t)operation->to, (int)operation->salt, words, stream));
        break;
    }
}

void operation_model(const struct operation *operation)
{
    switch (operation->kind) {
    case OPERATION_KERNEL:
    case OPERATION_HOST_FUNCTION:
        step_words(operation, operation->model_to, operation->model_from);
        break;
    case OPERATION_COPY:
    case OPERATION_PITCHED_COPY:
        for (size_t row = 0; row < operation->height; row++)
            memcpy(operation->model_to + row * operation->to_pitch, operation->model_from + row * operation->from_pitch,
                   operation->width);
        break;
    case OPERATION_FILL:
        memset(operation->model_to, (uint8_t)operation->salt, operation->width);
        break;
    case OPERATION_FILL_WORDS:
        for (size_t i = 0; i < operation->width; i += sizeof(uint32_t))
            memcpy(operation->model_to + i, &operation->salt, sizeof(uint32_t));
        break;
    }
}
