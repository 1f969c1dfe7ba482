/* Modules: loading them from a file or memory, their kernels and variables, and images that are damaged. */
#include <stdio.h>

#include "suite.h"

struct image {
    uint8_t *bytes;
    size_t size;
};

static struct image built_image(const char *name)
{
    struct image image = {0};
    image.bytes = read_file(built_file_path(name), &image.size);
    return image;
}

static void current_target(char *target, size_t size)
{
    hipDeviceProp_t properties;
    OK(hipGetDeviceProperties(&properties, 0));
    snprintf(target, size, "%.*s", (int)strcspn(properties.gcnArchName, ":"), properties.gcnArchName);
}

/* The entry for this GPU out of the bundle, or PTX on NVIDIA. */
static struct image bare_image(void)
{
    if (on_nvidia())
        return built_image("module.ptx");

    char target[256];
    struct image bundle = built_image("module.bundle");
    const uint8_t *entry = bundle.bytes + 32;
    uint64_t count = 0;
    current_target(target, sizeof(target));
    memcpy(&count, bundle.bytes + 24, sizeof(count));
    while (count--) {
        struct {
            uint64_t offset, size, id_length;
        } header;
        memcpy(&header, entry, sizeof(header));
        entry += sizeof(header);
        if (memmem(entry, header.id_length, target, strlen(target)))
            return (struct image){memcpy(host_buffer(header.size), bundle.bytes + header.offset, header.size),
                                  header.size};
        entry += header.id_length;
    }
    case_skip("the suite was not built for this GPU");
}

static void unload(void *module)
{
    (void)hipModuleUnload(module);
}

static hipModule_t load_bundle(void)
{
    hipModule_t module = NULL;
    OK(hipModuleLoad(&module, built_file_path("module.bundle")));
    at_case_end(unload, module);
    return module;
}

static hipFunction_t function_of(hipModule_t module, const char *name)
{
    hipFunction_t function = NULL;
    OK(hipModuleGetFunction(&function, module, name));
    return function;
}

/* The arguments of `scale`, as the kernel's own layout has them. */
struct scale_arguments {
    uint8_t factor;
    uint64_t *out;
    uint16_t small;
    uint64_t wide;
};

static void check_scale(hipModule_t module, bool packed)
{
    enum {
        THREADS = (2 * 3 * 2) * (4 * 1 * 3)
    };
    hipStream_t stream = new_stream(hipStreamNonBlocking);
    struct scale_arguments given = {3, pinned_buffer((THREADS + 1) * sizeof(uint64_t)), 500, (uint64_t)1 << 40};
    size_t size = sizeof(given);
    void *parameters[] = {&given.factor, &given.out, &given.small, &given.wide};
    void *extra[] = {HIP_LAUNCH_PARAM_BUFFER_POINTER, &given, HIP_LAUNCH_PARAM_BUFFER_SIZE, &size,
                     HIP_LAUNCH_PARAM_END};

    OK(hipModuleLaunchKernel(function_of(module, "scale"), 2, 3, 2, 4, 1, 3, 0, stream, packed ? NULL : parameters,
                             packed ? extra : NULL));
    OK(hipStreamSynchronize(stream));
    for (uint64_t i = 0; i < THREADS; i++)
        REQUIRE(given.out[i] == i * 3 + 500 + given.wide);
    CHECK_EQUAL(given.out[THREADS], 0);
}

CASE(module_loads_from_a_file, "hipModuleLoad hipModuleGetFunction hipModuleLaunchKernel hipModuleUnload", ANYWHERE)
{
    struct image bare = bare_image();
    const char *paths[] = {built_file_path("module.bundle"), temporary_file(bare.bytes, bare.size)};
    for (size_t i = 0; i < COUNT_OF(paths); i++) {
        hipModule_t module = NULL;
        OK(hipModuleLoad(&module, paths[i]));
        check_scale(module, false);
        OK(hipModuleUnload(module));
    }
}

CASE(module_loads_from_memory, "hipModuleLoadData", ANYWHERE)
{
    struct image images[] = {built_image("module.bundle"), bare_image()};
    for (size_t i = 0; i < COUNT_OF(images); i++) {
        hipModule_t module = NULL;
        OK(hipModuleLoadData(&module, images[i].bytes));
        check_scale(module, false);
        OK(hipModuleUnload(module));
    }
}

CASE(module_needs_its_image_no_longer, "hipModuleLoadData", ANYWHERE)
{
    struct image image = built_image("module.bundle");
    hipModule_t module = NULL;
    OK(hipModuleLoadData(&module, image.bytes));
    memset(image.bytes, 0, image.size);
    check_scale(module, false);
    OK(hipModuleUnload(module));
}

CASE(module_kernel_takes_packed_arguments, "hipModuleLaunchKernel", ANYWHERE)
{
    check_scale(load_bundle(), true);
}

CASE(module_kernel_gets_shared_memory, "hipModuleLaunchKernel", ANYWHERE)
{
    enum {
        WORDS = 200
    };
    const uint32_t *pattern = pattern_buffer(WORDS * sizeof(uint32_t), 1);
    uint32_t *data = device_copy_of(pattern, WORDS * sizeof(uint32_t));
    OK(hipModuleLaunchKernel(function_of(load_bundle(), "rotate"), 1, 1, 1, WORDS, 1, 1, WORDS * sizeof(uint32_t), NULL,
                             (void *[]){&data}, NULL));
    CHECK_DEVICE_BYTES(data, pattern + 1, (WORDS - 1) * sizeof(uint32_t));
    CHECK_EQUAL(device_word(data + WORDS - 1), pattern[0]);
}

CASE(each_load_has_its_own_variables, "hipModuleGetGlobal", ANYWHERE)
{
    hipModule_t modules[] = {load_bundle(), load_bundle()};
    hipDeviceptr_t tables[2] = {0};
    uint32_t words[4] = {0};
    size_t size = 0;
    OK(hipModuleGetGlobal(&tables[0], &size, modules[0], "module_table"));
    OK(hipModuleGetGlobal(&tables[1], &size, modules[1], "module_table"));
    CHECK_EQUAL(size, sizeof(words));

    OK(hipMemcpyHtoD(tables[0], &(uint32_t){50}, sizeof(uint32_t)));
    OK(hipModuleLaunchKernel(function_of(modules[0], "double_table"), 1, 1, 1, 4, 1, 1, 0, NULL, NULL, NULL));
    OK(hipMemcpyDtoH(words, tables[0], sizeof(words)));
    CHECK_BYTES(words, ((uint32_t[]){100, 16, 18, 20}), sizeof(words));
    OK(hipMemcpyDtoH(words, tables[1], sizeof(words)));
    CHECK_BYTES(words, ((uint32_t[]){7, 8, 9, 10}), sizeof(words));
}

CASE(module_variable_outputs_are_optional, "hipModuleGetGlobal", ANYWHERE)
{
    hipModule_t module = load_bundle();
    hipDeviceptr_t table = 0;
    size_t size = 0;
    OK(hipModuleGetGlobal(&table, NULL, module, "module_table"));
    OK(hipModuleGetGlobal(NULL, &size, module, "module_table"));
    CHECK(table != 0 && size == 16);
}

CASE(unload_lets_running_kernels_finish, "hipModuleUnload", ANYWHERE)
{
    hipStream_t stream = new_stream(hipStreamNonBlocking);
    uint32_t *data = pinned_buffer(2 * sizeof(uint32_t));
    hipModule_t module = NULL;
    OK(hipModuleLoad(&module, built_file_path("module.bundle")));
    hipFunction_t rotate = function_of(module, "rotate");
    data[0] = 5;
    struct gate *gate = gate_shut(stream);
    OK(hipModuleLaunchKernel(rotate, 1, 1, 1, 2, 1, 1, 8, stream, (void *[]){&data}, NULL));
    gate_open_soon(gate);
    OK(hipModuleUnload(module));
    OK(hipStreamSynchronize(stream));
    CHECK_EQUAL(data[1], 5);
}

CASE(module_names_are_checked, "hipModuleLoad hipModuleLoadData hipModuleGetFunction hipModuleGetGlobal", ANYWHERE)
{
    hipModule_t module = load_bundle();
    hipModule_t other = NULL;
    hipFunction_t function = NULL;
    hipDeviceptr_t address = 0;
    size_t size = 0;
    FAILS(hipModuleLoad(&other, "/no/such folder/code.hsaco"), hipErrorFileNotFound);
    CHECK_MESSAGE("/no/such folder/code.hsaco");
    FAILS(hipModuleLoad(&other, NULL), hipErrorInvalidValue);
    FAILS(hipModuleLoad(NULL, built_file_path("module.bundle")), hipErrorInvalidValue);
    FAILS(hipModuleLoadData(&other, NULL), hipErrorInvalidValue);
    FAILS(hipModuleGetFunction(&function, module, "scal"), hipErrorNotFound);
    FAILS(hipModuleGetFunction(&function, module, "module_table"), hipErrorNotFound);
    FAILS(hipModuleGetFunction(&function, module, NULL), hipErrorInvalidValue);
    FAILS(hipModuleGetFunction(NULL, module, "scale"), hipErrorInvalidValue);
    FAILS(hipModuleGetGlobal(&address, &size, module, "no_such_table"), hipErrorNotFound);
    FAILS(hipModuleGetGlobal(&address, &size, module, NULL), hipErrorInvalidValue);
}

CASE(null_module_is_refused, "hipModuleGetFunction hipModuleGetGlobal hipModuleUnload", ANYWHERE)
{
    hipFunction_t function = NULL;
    hipDeviceptr_t address = 0;
    size_t size = 0;
    FAILS(hipModuleGetFunction(&function, NULL, "scale"), hipErrorInvalidHandle);
    FAILS(hipModuleGetGlobal(&address, &size, NULL, "module_table"), hipErrorInvalidHandle);
    FAILS(hipModuleUnload(NULL), hipErrorInvalidHandle);
}

CASE(module_launch_arguments_are_checked, "hipModuleLaunchKernel", ANYWHERE)
{
    hipFunction_t rotate = function_of(load_bundle(), "rotate");
    uint32_t *data = device_copy_of((uint32_t[]){1, 2}, 2 * sizeof(uint32_t));
    size_t size = sizeof(data);
    void *parameters[] = {&data};
    void *extra[] = {HIP_LAUNCH_PARAM_BUFFER_POINTER, &data, HIP_LAUNCH_PARAM_BUFFER_SIZE, &size, HIP_LAUNCH_PARAM_END};
    FAILS(hipModuleLaunchKernel(NULL, 1, 1, 1, 2, 1, 1, 8, NULL, parameters, NULL), hipErrorInvalidHandle);
    FAILS(hipModuleLaunchKernel(rotate, 1, 1, 1, 2, 1, 1, 8, NULL, parameters, extra), hipErrorInvalidValue);
    FAILS_EITHER(hipModuleLaunchKernel(rotate, 0, 1, 1, 2, 1, 1, 8, NULL, parameters, NULL), hipErrorInvalidValue,
                 hipErrorInvalidConfiguration);
    FAILS(hipModuleLaunchKernel(rotate, 1, 1, 1, 2, 1, 1, 1 << 20, NULL, parameters, NULL), hipErrorInvalidValue);
    FAILS_EITHER(hipModuleLaunchKernel(rotate, 1, 1, 1, 2, 1024, 1, 8, NULL, parameters, NULL), hipErrorInvalidValue,
                 hipErrorInvalidConfiguration);
    CHECK_EQUAL(device_word(data), 1);
}

CASE(incomplete_packed_arguments_are_refused, "hipModuleLaunchKernel", LIBHIP_ONLY)
{
    hipFunction_t rotate = function_of(load_bundle(), "rotate");
    uint32_t *data = device_buffer(8);
    size_t size = sizeof(data);
    void *no_size[] = {HIP_LAUNCH_PARAM_BUFFER_POINTER, &data, HIP_LAUNCH_PARAM_END};
    void *no_buffer[] = {HIP_LAUNCH_PARAM_BUFFER_SIZE, &size, HIP_LAUNCH_PARAM_END};
    void *unknown_key[] = {&size, &size, HIP_LAUNCH_PARAM_END};
    FAILS(hipModuleLaunchKernel(rotate, 1, 1, 1, 2, 1, 1, 8, NULL, NULL, NULL), hipErrorInvalidValue);
    FAILS(hipModuleLaunchKernel(rotate, 1, 1, 1, 2, 1, 1, 8, NULL, NULL, no_size), hipErrorInvalidValue);
    FAILS(hipModuleLaunchKernel(rotate, 1, 1, 1, 2, 1, 1, 8, NULL, NULL, no_buffer), hipErrorInvalidValue);
    FAILS(hipModuleLaunchKernel(rotate, 1, 1, 1, 2, 1, 1, 8, NULL, NULL, unknown_key), hipErrorInvalidValue);
}

#define BAD_IMAGE(call) FAILS_EITHER_AS(#call, call, hipErrorInvalidImage, hipErrorInvalidKernelFile)

CASE(what_is_no_code_object_is_refused, "hipModuleLoad hipModuleLoadData", ANYWHERE)
{
    char *text = host_buffer(4096);
    hipModule_t module = NULL;
    memset(text, 'x', 4095);
    BAD_IMAGE(hipModuleLoadData(&module, text));
    BAD_IMAGE(hipModuleLoad(&module, temporary_file(text, 4095)));
    BAD_IMAGE(hipModuleLoad(&module, temporary_file(text, 0)));
    CHECK(module == NULL);
}

CASE(cut_short_code_object_is_refused, "hipModuleLoad", LIBHIP_ONLY)
{
    struct image images[] = {built_image("module.bundle"), bare_image()};
    for (size_t i = 0; i < COUNT_OF(images); i++) {
        const size_t sizes[] = {3, 30, 63, 100, images[i].size / 2, images[i].size - 40};
        for (size_t j = 0; j < COUNT_OF(sizes); j++) {
            hipModule_t module = NULL;
            hipError_t result = hipModuleLoad(&module, temporary_file(images[i].bytes, sizes[j]));
            /* A bundle for several GPUs may have lost only what this one does not need. */
            if (result == hipSuccess && i == 0 && sizes[j] > images[1].size)
                check_scale(module, false);
            else
                BAD_IMAGE(result);
        }
    }
    CHECK_MESSAGE("cut short");
}

CASE(module_for_another_gpu_is_refused, "hipModuleLoad hipModuleLoadData", ANYWHERE)
{
    char target[256];
    hipModule_t module = NULL;
    current_target(target, sizeof(target));
    FAILS(hipModuleLoad(&module, built_file_path("foreign.bundle")), hipErrorNoBinaryForGpu);
    FAILS(hipModuleLoadData(&module, built_image("foreign.bundle").bytes), hipErrorNoBinaryForGpu);
    CHECK_MESSAGE("gfx700");
    CHECK_MESSAGE(target);
    check_scale(load_bundle(), false);
}

CASE(unloaded_module_is_refused, "hipModuleUnload hipModuleGetFunction hipModuleLaunchKernel", LIBHIP_ONLY)
{
    hipModule_t module = NULL;
    OK(hipModuleLoad(&module, built_file_path("module.bundle")));
    hipFunction_t function = function_of(module, "double_table");
    OK(hipModuleUnload(module));
    FAILS(hipModuleLaunchKernel(function, 1, 1, 1, 4, 1, 1, 0, NULL, NULL, NULL), hipErrorInvalidHandle);
    FAILS(hipModuleGetFunction(&function, module, "scale"), hipErrorInvalidHandle);
    FAILS_EITHER(hipModuleUnload(module), hipErrorInvalidHandle, hipErrorNotFound);
}

CASE(modules_load_on_the_current_device, "hipModuleLoad hipModuleLaunchKernel", TWO_GPUS)
{
    OK(hipSetDevice(1));
    check_scale(load_bundle(), false);
}
