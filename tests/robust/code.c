/* Activities with modules, variables, textures and the services that kernels use. */
#include "actor.h"

#define ONE ((dim3){1, 1, 1})

static hipError_t unload_module(void *module)
{
    return hipModuleUnload(module);
}

static hipError_t load_module(struct actor *actor)
{
    hipModule_t module = NULL;
    hipFunction_t function = NULL;
    hipDeviceptr_t variable = NULL;
    uint32_t *words = NULL;
    uint32_t amount = 0;
    size_t size = 0;
    TRY(hipModuleLoad(&module, CODE_OBJECT));
    actor_defer(actor, unload_module, module);
    TRY(hipModuleGetFunction(&function, module, "add"));
    TRY(hipModuleGetGlobal(&variable, &size, module, "variable"));
    TRY(hipMemcpyDtoH(&amount, variable, size));
    STEP(make_words(actor, NULL, &words));
    TRY(hipModuleLaunchKernel(function, 1, 1, 1, WORDS, 1, 1, 0, NULL, (void *[]){(void *)&words, &amount}, NULL));
    return expect_words(actor, NULL, words, VARIABLE_AT_FIRST);
}

static hipError_t registered_code(struct actor *actor)
{
    hipFuncAttributes attributes;
    uint32_t value = 0;
    int blocks = 0;
    TRY(hipMemcpyFromSymbol(&value, symbol_variable, sizeof(value), 0, hipMemcpyDeviceToHost));
    TRY(hipFuncGetAttributes(&attributes, kernel_add));
    TRY(hipOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, kernel_add, WORDS, 0));
    EXPECT(value == VARIABLE_AT_FIRST && attributes.numRegs > 0 && blocks > 0);
    return hipSuccess;
}

static hipError_t cooperative_grid(struct actor *actor)
{
    uint32_t *words = NULL;
    uint32_t amount = actor_random(actor);
    uint32_t seen[2];
    STEP(make_words(actor, hipStreamPerThread, &words));
    TRY(hipLaunchCooperativeKernel(kernel_swap_blocks, (dim3){2, 1, 1}, ONE, (void *[]){(void *)&words, &amount}, 0,
                                   hipStreamPerThread));
    TRY(hipMemcpyWithStream(seen, words, sizeof(seen), hipMemcpyDeviceToHost, hipStreamPerThread));
    EXPECT(seen[0] == amount + 1 && seen[1] == amount);
    return hipSuccess;
}

static hipError_t device_services(struct actor *actor)
{
    uint32_t *word = NULL;
    uint32_t amount = actor_random(actor) + 1;
    uint32_t seen = 0;
    STEP(make_words(actor, hipStreamPerThread, &word));
    TRY(hipLaunchKernel(kernel_use_services, ONE, ONE, (void *[]){(void *)&word, &amount}, 0, hipStreamPerThread));
    TRY(hipMemcpyWithStream(&seen, word, sizeof(seen), hipMemcpyDeviceToHost, hipStreamPerThread));
    /* If there is no heap, the launch still succeeds, and the kernel's malloc() gives NULL. */
    TRY(seen ? hipSuccess : hipErrorOutOfMemory);
    EXPECT(seen == amount);
    return hipSuccess;
}

static hipError_t free_array(void *array)
{
    return hipFreeArray(array);
}

static hipError_t destroy_texture(void *texture)
{
    return hipDestroyTextureObject(texture);
}

static hipError_t sample_texture(struct actor *actor)
{
    hipChannelFormatDesc format = {.x = 32, .f = hipChannelFormatKindUnsigned};
    hipResourceDesc resource = {.resType = hipResourceTypeArray};
    hipTextureObject_t texture = NULL;
    uint32_t image[2][2] = {{1, 2}, {3, actor_random(actor)}};
    uint32_t *word = NULL;
    uint32_t seen = 0;
    TRY(hipMallocArray(&resource.res.array.array, &format, 2, 2, hipArrayDefault));
    actor_defer(actor, free_array, resource.res.array.array);
    TRY(hipMemcpy2DToArray(resource.res.array.array, 0, 0, image, sizeof(image[0]), sizeof(image[0]), 2,
                           hipMemcpyHostToDevice));
    TRY(hipCreateTextureObject(&texture, &resource, &(hipTextureDesc){.readMode = hipReadModeElementType}, NULL));
    actor_defer(actor, destroy_texture, texture);
    STEP(make_words(actor, NULL, &word));
    TRY(hipLaunchKernel(kernel_sample, ONE, ONE, (void *[]){(void *)&word, (void *)&texture}, 0, NULL));
    TRY(hipMemcpy(&seen, word, sizeof(seen), hipMemcpyDeviceToHost));
    EXPECT(seen == image[1][1]);
    return hipSuccess;
}

const struct activity code_activities[] = {
    {"a module", load_module, 100},
    {"registered code", registered_code, 1},
    {"a cooperative grid", cooperative_grid, 4},
    {"printf and malloc in a kernel", device_services, 20},
    {"a texture", sample_texture, 10},
    {0},
};
