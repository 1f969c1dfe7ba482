// A cooperative grid and a managed variable. Built by hipcc, the grid waits on the hardware's own barrier.
#include "fixture.hpp"

#include <hip/hip_cooperative_groups.h>

__managed__ unsigned managed_offset = 100;

__global__ void pass_on(unsigned *words)
{
    words[blockIdx.x] = managed_offset + blockIdx.x;
    cooperative_groups::this_grid().sync();
    words[gridDim.x + blockIdx.x] = words[(blockIdx.x + 1) % gridDim.x];
}

TEST_CASE(blocks_wait_for_each_other)
{
    for (unsigned blocks = 2; blocks < 5; blocks++) {
        Array<unsigned> words(2 * blocks);
        HostArray<unsigned> expected(words.size());
        managed_offset += blocks;
        for (unsigned i = 0; i < words.size(); i++)
            expected[i] = managed_offset + (i < blocks ? i : (i + 1) % blocks);
        unsigned *pointer = words.device();
        void *arguments[] = {&pointer};
        CHECK(hipLaunchCooperativeKernel(reinterpret_cast<const void *>(pass_on), dim3(blocks), dim3(1), arguments, 0,
                                         nullptr));
        expect_equal("words", words, expected);
    }
}
