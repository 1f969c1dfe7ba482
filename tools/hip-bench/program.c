#include "program.h"

#include <hip/api/hooks.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    FAT_BINARY_MAGIC = 0x48495046,
    FIRST_HIP_WITH_CODE_OBJECT_5 = 50300000,
    PAGE = 4096,
    SHARED_BYTES = 1024,
};

static const dim3 grid = {2, 1, 1}, block = {64, 1, 1};

/* A kernel is known by the address of a host object. A compiler makes that a pointer, so these are laid out alike. */
static void *few_pointers_key, *by_value_key, *dynamic_shared_key, *layer_keys[MAX_LAYERS];
static float *tensor;
static unsigned loaded_layers;

static void **register_copy_of_bundle(void)
{
    struct {
        uint32_t magic, version;
        const void *bundle, *unused;
    } *wrapper = calloc(1, sizeof(*wrapper));
    void *bundle = NULL;

    if (!wrapper || posix_memalign(&bundle, PAGE, program_kernels_size) != 0)
        bench_fail("out of memory");
    wrapper->magic = FAT_BINARY_MAGIC;
    wrapper->version = 1;
    wrapper->bundle = memcpy(bundle, program_kernels, program_kernels_size);
    return __hipRegisterFatBinary(wrapper);
}

static void register_kernel(void **binary, const void *key, char *name)
{
    __hipRegisterFunction(binary, key, name, name, -1, NULL, NULL, NULL, NULL, NULL);
}

void program_start(unsigned layers)
{
    static char layer_names[LAYER_KERNELS][sizeof("layer_9")];
    int version = 0;

    CHECK(hipRuntimeGetVersion(&version));
    if (version < FIRST_HIP_WITH_CODE_OBJECT_5)
        bench_not_supported("code object version 5");

    void **binary = register_copy_of_bundle();
    register_kernel(binary, &few_pointers_key, "few_pointers");
    register_kernel(binary, &by_value_key, "by_value");
    register_kernel(binary, &dynamic_shared_key, "dynamic_shared");
    for (; loaded_layers < layers; loaded_layers++) {
        unsigned number = loaded_layers % LAYER_KERNELS;
        if (loaded_layers && !number)
            binary = register_copy_of_bundle();
        snprintf(layer_names[number], sizeof(layer_names[number]), "layer_%u", number);
        register_kernel(binary, &layer_keys[loaded_layers], layer_names[number]);
    }

    CHECK(hipMalloc((void **)&tensor, PAGE));
    for (unsigned layer = 0; layer < layers; layer++)
        launch_layer(layer, 1);
    verify_launches(layers);
}

/*
 * For kernel<<<...>>>(...), clang pushes the configuration and calls a stub, which pops it again and launches. The
 * stub's result is dropped there, so the rows count the kernels that ran.
 */
static inline void push_and_launch(const void *key, void **arguments, size_t shared_bytes, hipStream_t target)
{
    dim3 popped_grid, popped_block;
    size_t popped_bytes;
    hipStream_t popped_stream;

    CHECK(__hipPushCallConfiguration(grid, block, shared_bytes, target));
    __hipPopCallConfiguration(&popped_grid, &popped_block, &popped_bytes, &popped_stream);
    hipLaunchKernel(key, popped_grid, popped_block, arguments, popped_bytes, popped_stream);
}

static inline void launch_vectors(const void *key, unsigned *counter, size_t shared_bytes, hipStream_t target)
{
    float *x = tensor, *y = tensor + 128;
    int count = 128;
    unsigned step = 1;

    push_and_launch(key, (void *[]){&counter, &x, &y, &count, &step}, shared_bytes, target);
}

void launch_few_pointers(hipStream_t target, unsigned *counter)
{
    launch_vectors(&few_pointers_key, counter, 0, target);
}

void launch_dynamic_shared(void)
{
    launch_vectors(&dynamic_shared_key, count_arguments.counter, SHARED_BYTES, stream);
}

void launch_by_value(void)
{
    struct operation operation = {count_arguments.counter, {tensor, tensor + 128}, tensor + 256, .step = 1};

    push_and_launch(&by_value_key, (void *[]){&operation}, 0, stream);
}

/* A kernel reads as many of the numbers as it has, so every one of them is the step. */
void launch_layer(unsigned layer, unsigned step)
{
    static struct strides strides;
    static unsigned number;
    static void *arguments[2 + LAYER_POINTERS + LAYER_MOST_NUMBERS] = {
        &count_arguments.counter, &tensor, &tensor, &tensor, &tensor, &strides,
    };

    if (!arguments[2 + LAYER_POINTERS])
        for (size_t i = 0; i < LAYER_MOST_NUMBERS; i++)
            arguments[2 + LAYER_POINTERS + i] = &number;
    number = step;
    push_and_launch(&layer_keys[layer], arguments, (size_t)SHARED_BYTES * (1 + layer % 4), stream);
}
