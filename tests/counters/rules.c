/* The cache lines and bank conflicts of single accesses, on targets that the tests' compiler may not know. */
#include "../harness/checks.h"
#include "counters/memory.h"

#define ALL_LANES UINT64_MAX

struct pattern {
    enum isa_space space;
    enum isa_access_kind kind;
    uint32_t size;
    uint64_t lanes;
    int64_t stride; /* in bytes, from lane to lane */
    uint64_t start;
};

static struct counts count(const char *chip, struct pattern pattern)
{
    uint64_t addresses[ISA_MAX_LANES];
    struct counts counts = {0};

    for (int lane = 0; lane < ISA_MAX_LANES; lane++)
        addresses[lane] = pattern.start + (lane * pattern.stride);
    struct isa_access access = {.space = pattern.space,
                                .kind = pattern.kind,
                                .size = pattern.size,
                                .lanes = pattern.lanes,
                                .addresses = addresses};
    memory_count_access(rules_of_chip(chip_named(chip)), &access, &counts);
    return counts;
}

static uint64_t extra_lines(const char *chip, uint32_t size, int64_t stride, uint64_t start)
{
    return count(chip, (struct pattern){ISA_SPACE_GLOBAL, ISA_ACCESS_READ, size, ALL_LANES, stride, start})
        .extra_cache_lines;
}

static uint64_t conflicts(const char *chip, enum isa_access_kind kind, uint32_t size, uint64_t lanes, int64_t stride)
{
    return count(chip, (struct pattern){ISA_SPACE_LDS, kind, size, lanes, stride, 0}).bank_conflicts;
}

/* The lanes that are served in one step with lane 0: those whose access to the same banks conflicts with it. */
static uint64_t step_of_lane_0(const char *chip, enum isa_access_kind kind, uint32_t size)
{
    uint64_t lanes = 1;

    for (int lane = 1; lane < ISA_MAX_LANES; lane++)
        lanes |= conflicts(chip, kind, size, 1 | (UINT64_C(1) << lane), 256) << lane;
    return lanes;
}

TEST_CASE(cache_lines_beyond_the_fewest_possible)
{
    CHECK(extra_lines("gfx942", 4, 4, 4096) == 0);
    CHECK(extra_lines("gfx942", 4, -4, 4096 - 4) == 0);
    CHECK(extra_lines("gfx942", 4, 0, 4096) == 0);
    CHECK(extra_lines("gfx942", 12, 12, 4096) == 0);
    CHECK(extra_lines("gfx942", 4, 4, 4096 + 64) == 1);
    CHECK(extra_lines("gfx90a", 4, 4, 4096 + 64) == 0);
    CHECK(extra_lines("gfx942", 4, 64, 4096) == 32 - 2);
    CHECK(extra_lines("gfx90a", 4, 64, 4096) == 64 - 4);
    CHECK(extra_lines("gfx942", 8, 256, 4096 + 124) == 128 - 4);
}

TEST_CASE(strides_conflict_by_the_number_of_banks)
{
    CHECK(conflicts("gfx942", ISA_ACCESS_READ, 4, ALL_LANES, 4) == 0);
    CHECK(conflicts("gfx942", ISA_ACCESS_READ, 1, ALL_LANES, 1) == 0);
    CHECK(conflicts("gfx942", ISA_ACCESS_READ, 16, ALL_LANES, 16) == 0);
    CHECK(conflicts("gfx950", ISA_ACCESS_READ, 16, ALL_LANES, 16) == 0);
    CHECK(conflicts("gfx942", ISA_ACCESS_READ, 4, ALL_LANES, 8) == 2);
    CHECK(conflicts("gfx942", ISA_ACCESS_READ, 4, ALL_LANES, 128) == 31 + 31);
    CHECK(conflicts("gfx950", ISA_ACCESS_READ, 4, ALL_LANES, 128) == 31);
    CHECK(conflicts("gfx950", ISA_ACCESS_READ, 4, ALL_LANES, 256) == 63);
}

TEST_CASE(one_word_is_shared_but_by_atomics)
{
    CHECK(conflicts("gfx1100", ISA_ACCESS_READ, 4, UINT32_MAX, 0) == 0);
    CHECK(conflicts("gfx1100", ISA_ACCESS_ATOMIC, 4, UINT32_MAX, 0) == 31);
}

TEST_CASE(wide_accesses_are_served_in_the_published_steps)
{
    CHECK(step_of_lane_0("gfx942", ISA_ACCESS_READ, 8) == 0xffff);
    CHECK(step_of_lane_0("gfx950", ISA_ACCESS_READ, 8) == 0xffffffff);
    CHECK(step_of_lane_0("gfx942", ISA_ACCESS_WRITE, 16) == 0xff);
    CHECK(step_of_lane_0("gfx942", ISA_ACCESS_READ, 16) == 0x00f0000f);
    CHECK(step_of_lane_0("gfx1100", ISA_ACCESS_READ, 16) == 0x00f0000f);
    CHECK(step_of_lane_0("gfx950", ISA_ACCESS_READ, 16) == 0x0ff0f00f);
    CHECK(step_of_lane_0("gfx1201", ISA_ACCESS_READ, 16) == 0xff);
}

int main(int argc, char **argv)
{
    return harness_main(&(struct suite){.name = "counter-rules"}, argc, argv);
}
