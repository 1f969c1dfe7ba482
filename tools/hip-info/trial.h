/*
 * What the checks of the self-test work with. A check sends words on a path through the GPU, and `expected` follows
 * them on the CPU. The buffers stay the same from round to round while the words change, so a stale cache shows.
 */
#pragma once

#include <hip/hip_runtime_api.h>
#include <stdint.h>
#include <stdnoreturn.h>

#define CHECK(call) trial_check(call, #call)

enum {
    TRIAL_MAX_WORDS = 300000
};

/* The objects of a check on one device. They are never freed, since each check has a process of its own. */
struct trial {
    int device;
    unsigned round;
    uint32_t words; /* how many words this round moves */
    uint32_t salt;  /* changes with each fill and mix, so that no two give the same words */
    hipStream_t stream, other_stream;
    hipEvent_t event;
    hipFunction_t mix_words, count_launch, wait_for_flag;
    uint32_t *expected;
    uint32_t *vram[2];
    uint32_t *pinned[2];
    uint32_t *coarse[2]; /* pinned, and not coherent while a kernel runs */
    uint32_t *pageable[2];
};

/* These two end the check's process. */
__attribute__((format(printf, 1, 2))) noreturn void trial_fail(const char *format, ...);
noreturn void trial_skip(const char *reason);

void trial_check(hipError_t error, const char *call);
void trial_set_up(struct trial *trial, int device);
void trial_start_round(struct trial *trial, unsigned round);

static inline size_t trial_bytes(const struct trial *trial)
{
    return trial->words * sizeof(uint32_t);
}

/* Puts new words into a host buffer and into `expected`. */
void trial_fill(struct trial *trial, uint32_t *buffer);
/* Launches mix_words, and does the same to `expected` on the CPU. */
void trial_mix(struct trial *trial, hipStream_t stream, uint32_t *to, const uint32_t *from);
void trial_copy(const struct trial *trial, hipStream_t stream, uint32_t *to, const uint32_t *from);
/* Fails unless a host buffer holds the expected words. */
void trial_compare(const struct trial *trial, const uint32_t *buffer);

struct check {
    const char *name;
    void (*run_round)(struct trial *trial);
};

extern const struct check checks[];
extern const size_t check_count;
