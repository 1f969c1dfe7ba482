// printf alone, to be built with -mprintf-kind=buffered.
#include "services/print.hpp"

TEST_CASE(libhip_printf_in_cooperative_grid)
{
    HostArray<char> actual(4096);
    HostArray<char> expected(actual.size());
    int one = 1;
    void *arguments[] = {&one};
    Capture on_cpu;
    Conversions::print(one);
    on_cpu.finish(expected);
    Capture on_gpu;
    CHECK(hipLaunchCooperativeKernel(reinterpret_cast<const void *>(print_on_gpu<Conversions>), 1, 1, arguments, 0,
                                     nullptr));
    on_gpu.finish(actual);
    harness_expect_equal("output", actual.data(), expected.data(), actual.size(), 1);
}
