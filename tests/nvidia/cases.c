/* What the NVIDIA platform promises beyond the other cases. */
#if __has_include(<cuda.h>) /* the lint also runs where there is no CUDA */

#include "suite.h"

CASE(what_cuda_lacks_is_not_supported, "hipGetLastError", NVIDIA_ONLY)
{
    hipStream_t stream = NULL;
    struct hsa_queue_s *queue = NULL;
    int value = 0;
    FAILS(hipExtStreamCreateWithCUMask(&stream, 1, &(uint32_t){1}), hipErrorNotSupported);
    FAILS(hipGetLastError(), hipErrorNotSupported);
    SUCCEEDS(hipGetLastError());
    FAILS(hipHccGetAcceleratorView(NULL, &queue), hipErrorNotSupported);
    FAILS(hipDeviceGetAttribute(&value, hipDeviceAttributeAsicRevision, 0), hipErrorNotSupported);
}

CASE(handles_are_cudas_own, "hipStreamCreateWithFlags hipEventQuery", NVIDIA_ONLY)
{
    hipStream_t stream = new_stream(hipStreamNonBlocking);
    cudaEvent_t event = new_event(hipEventDefault);
    struct gate *gate = gate_shut(stream);
    CHECK_EQUAL(cudaEventRecord(event, stream), cudaSuccess);
    FAILS(hipEventQuery(event), hipErrorNotReady);
    gate_open(gate);
    CHECK_EQUAL(cuStreamSynchronize(stream), CUDA_SUCCESS);
    SUCCEEDS(hipEventQuery(event));
}

CASE(driver_calls_work_first_and_after_a_reset, "hipModuleLoad hipDeviceReset", NVIDIA_ONLY | ALONE)
{
    hipModule_t module = NULL;
    OK(hipModuleLoad(&module, built_file_path("module.bundle")));
    OK(hipDeviceReset());
    OK(hipModuleLoad(&module, built_file_path("module.bundle")));
    SUCCEEDS(hipGetLastError());
}

#endif
