/* A code object that has been through strip, loaded on the GPU. */
#include <elf.h>
#include <hip/hip_runtime_api.h>
#include <stdlib.h>

#include "samples.h"

static void its_kernels_and_variables_work(void **state)
{
    struct bytes code = sample("stripped.co");
    hipModule_t module = NULL;
    hipFunction_t spill = NULL;
    hipDeviceptr_t counter = NULL;
    size_t size = 0;
    int number = 0;
    float result = 0;

    (void)state;
    assert_int_equal(hipModuleLoadData(&module, code.data), hipSuccess);
    free(code.data);
    assert_int_equal(hipModuleGetGlobal(&counter, &size, module, "counter"), hipSuccess);
    assert_int_equal(hipMemcpyDtoH(&number, counter, size), hipSuccess);
    assert_int_equal(number, 7);

    number = 0;
    assert_int_equal(hipModuleGetFunction(&spill, module, "_ZN6shapes5spillIfEEvPT_i"), hipSuccess);
    assert_int_equal(
        hipModuleLaunchKernel(spill, 1, 1, 1, 1, 1, 1, 0, NULL, (void *[]){(void *)&counter, &number}, NULL),
        hipSuccess);
    assert_int_equal(hipMemcpyDtoH(&result, counter, size), hipSuccess);
    assert_true(result == 1.0F);
    assert_int_equal(hipModuleUnload(module), hipSuccess);
}

static void one_without_sections_is_refused_for_that(void **state)
{
    struct bytes code = sample("stripped.co");
    Elf64_Ehdr *header = (Elf64_Ehdr *)code.data;

    (void)state;
    header->e_shoff = header->e_shnum = header->e_shentsize = header->e_shstrndx = 0;
    assert_refused(code, "stripped of its table of sections");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(its_kernels_and_variables_work),
        cmocka_unit_test(one_without_sections_is_refused_for_that),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
