#include "trial.h"

#include <stdlib.h>

#include "common/kernels.h"
#include "util/macros.h"

void trial_check(hipError_t error, const char *call)
{
    if (error != hipSuccess)
        trial_fail("%s gave %s", call, hipGetErrorName(error));
}

static uint32_t *allocate_pageable(void)
{
    uint32_t *buffer = calloc(TRIAL_MAX_WORDS, sizeof(*buffer));
    if (!buffer)
        trial_fail("out of memory");
    return buffer;
}

void trial_set_up(struct trial *trial, int device)
{
    const size_t size = TRIAL_MAX_WORDS * sizeof(uint32_t);
    hipModule_t module;
    *trial = (struct trial){.device = device, .expected = allocate_pageable()};
    CHECK(hipSetDevice(device));
    CHECK(hipModuleLoadData(&module, tool_kernels));
    CHECK(hipModuleGetFunction(&trial->mix_words, module, "mix_words"));
    CHECK(hipModuleGetFunction(&trial->count_launch, module, "count_launch"));
    CHECK(hipModuleGetFunction(&trial->wait_for_flag, module, "wait_for_flag"));
    CHECK(hipStreamCreate(&trial->stream));
    CHECK(hipStreamCreate(&trial->other_stream));
    CHECK(hipEventCreate(&trial->event));
    for (int i = 0; i < 2; i++) {
        CHECK(hipMalloc((void **)&trial->vram[i], size));
        CHECK(hipHostMalloc((void **)&trial->pinned[i], size, hipHostMallocCoherent));
        CHECK(hipHostMalloc((void **)&trial->coarse[i], size, hipHostMallocNonCoherent));
        trial->pageable[i] = allocate_pageable();
    }
}

void trial_start_round(struct trial *trial, unsigned round)
{
    /* libhip copies each of these sizes by another method. Each is used twice in a row, to meet warm caches too. */
    static const uint32_t sizes[] = {16, 20001, 1000, TRIAL_MAX_WORDS};
    trial->round = round;
    trial->words = sizes[round / 2 % ARRAY_SIZE(sizes)];
}

void trial_fill(struct trial *trial, uint32_t *buffer)
{
    uint32_t word = ++trial->salt;
    for (uint32_t i = 0; i < trial->words; i++)
        buffer[i] = trial->expected[i] = word = mix_word(word, 1013904223);
}

void trial_mix(struct trial *trial, hipStream_t stream, uint32_t *to, const uint32_t *from)
{
    uint32_t salt = ++trial->salt;
    void *arguments[] = {&to, &from, &trial->words, &salt};
    unsigned blocks = div_round_up(trial->words, MIX_BLOCK);
    CHECK(hipModuleLaunchKernel(trial->mix_words, blocks, 1, 1, MIX_BLOCK, 1, 1, 0, stream, arguments, NULL));

    for (uint32_t low = 0; low < (trial->words + 1) / 2; low++) {
        uint32_t high = trial->words - 1 - low;
        uint32_t low_word = trial->expected[low];
        trial->expected[low] = mix_word(trial->expected[high], salt);
        trial->expected[high] = mix_word(low_word, salt);
    }
}

void trial_copy(const struct trial *trial, hipStream_t stream, uint32_t *to, const uint32_t *from)
{
    CHECK(hipMemcpyAsync(to, from, trial_bytes(trial), hipMemcpyDefault, stream));
}

void trial_compare(const struct trial *trial, const uint32_t *buffer)
{
    uint32_t wrong = 0;
    uint32_t first = 0;
    uint32_t found = 0;
    for (uint32_t i = 0; i < trial->words; i++) {
        uint32_t word = buffer[i];
        if (word != trial->expected[i] && !wrong++) {
            first = i;
            found = word;
        }
    }
    if (wrong)
        trial_fail("device %d, round %u: %u of %u words are wrong; word %u is %#x, not %#x", trial->device,
                   trial->round, wrong, trial->words, first, found, trial->expected[first]);
}
