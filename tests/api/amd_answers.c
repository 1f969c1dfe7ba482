/* Odd arguments for which HIP's reference is silent or CUDA differs, and programs are tested against AMD's answer. */
#include "kernels.h"
#include "suite.h"

CASE(null_arrays_and_empty_managed_memory_are_refused, "hipFreeArray hipFreeMipmappedArray hipMallocManaged", AMD_ONLY)
{
    FAILS(hipFreeArray(NULL), hipErrorInvalidValue);
    FAILS(hipFreeMipmappedArray(NULL), hipErrorInvalidValue);
    FAILS(hipMallocManaged(&(void *){NULL}, 0, hipMemAttachGlobal), hipErrorInvalidValue);
}

CASE(pool_calls_have_their_own_codes, "hipMallocAsync hipFreeAsync hipDeviceGetMemPool hipMemPoolSetAccess", AMD_ONLY)
{
    hipStream_t made_up = host_buffer(4 * KIB);
    hipMemPool_t pool = NULL;
    hipMemAccessDesc access[64] = {{{hipMemLocationTypeDevice, 0}, hipMemAccessFlagsProtReadWrite}};
    FAILS(hipMallocAsync(&(void *){NULL}, 4, made_up), hipErrorInvalidHandle);
    FAILS(hipFreeAsync(device_buffer(4), made_up), hipErrorInvalidHandle);
    FAILS(hipStreamWaitEvent(made_up, new_event(0), 0), hipErrorInvalidHandle);
    FAILS(hipDeviceGetMemPool(&pool, -1), hipErrorInvalidValue);
    OK(hipDeviceGetMemPool(&pool, 0));
    FAILS(hipMemPoolSetAccess(pool, access, COUNT_OF(access)), hipErrorInvalidDevice);
    FAILS(hipExtGetLinkTypeAndHopCount(-1, 0, &(uint32_t){0}, &(uint32_t){0}), hipErrorInvalidValue);
}

CASE(empty_names_are_bad_values, "hipModuleLoad hipModuleGetGlobal hipModuleGetTexRef hipModuleUnload", AMD_ONLY)
{
    hipModule_t module = NULL;
    FAILS(hipModuleLoad(&module, ""), hipErrorInvalidValue);
    OK(hipModuleLoad(&module, built_file_path("features.bundle")));
    FAILS(hipModuleGetGlobal(&(hipDeviceptr_t){0}, &(size_t){0}, module, ""), hipErrorInvalidValue);
    FAILS(hipModuleGetGlobal(NULL, NULL, module, "any"), hipErrorInvalidValue);
    FAILS(hipModuleGetTexRef(&(textureReference *){NULL}, module, ""), hipErrorInvalidValue);
    OK(hipModuleUnload(module));
    FAILS(hipModuleUnload(module), hipErrorNotFound);
}

static void count_call(void *calls)
{
    ++*(int *)calls;
}

CASE(release_of_a_finished_user_object_is_ignored, "hipUserObjectRelease hipGraphReleaseUserObject", LIBHIP_ONLY)
{
    int calls = 0;
    hipGraph_t graph = NULL;
    hipUserObject_t object = NULL;
    OK(hipGraphCreate(&graph, 0));
    OK(hipUserObjectCreate(&object, &calls, count_call, 1, hipUserObjectNoDestructorSync));
    OK(hipUserObjectRelease(object, 1));
    OK(hipUserObjectRelease(object, 1));
    OK(hipGraphReleaseUserObject(graph, object, 1));
    CHECK_MESSAGE("its last reference has gone");
    CHECK_EQUAL(calls, 1);
    OK(hipGraphDestroy(graph));
}

CASE(array_with_rows_is_known_as_one, "hipPointerGetAttribute hipMemcpyAtoH hipMemcpyHtoA", AMD_ONLY)
{
    hipChannelFormatDesc format = {32, 0, 0, 0, hipChannelFormatKindUnsigned};
    hipArray_t array = NULL;
    hipMemoryType type = hipMemoryTypeHost;
    if (soname_abi() == 5 || !device_attribute(hipDeviceAttributeImageSupport))
        case_skip("needs images, and ABI 6's kinds of memory");
    OK(hipMallocArray(&array, &format, 8, 8, 0));
    OK(hipPointerGetAttribute(&type, HIP_POINTER_ATTRIBUTE_MEMORY_TYPE, array));
    CHECK_EQUAL(type, hipMemoryTypeArray);
    FAILS(hipMemcpyAtoH(host_buffer(256), array, 0, 256), hipErrorInvalidValue);
    FAILS(hipMemcpyHtoA(array, 0, host_buffer(256), 256), hipErrorInvalidValue);
    OK(hipMemcpyHtoA(array, 0, host_buffer(32), 32));
    OK(hipFreeArray(array));
}
