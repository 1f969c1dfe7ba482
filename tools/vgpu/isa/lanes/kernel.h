/*
 * KERNEL() makes a function that computes a meaning of meanings/vector.def in every lane. The file that uses it defines
 * KERNEL_SPECIFIERS, such as `static`.
 */
#ifndef VGPU_ISA_LANES_KERNEL_H
#define VGPU_ISA_LANES_KERNEL_H

#include "lanes.h"
#include "meanings.h"

#define LOAD_NO(words) 0
#define LOAD_U16(words) ((words)[lane] & 0xffff)
#define LOAD_I16(words) ((int32_t)(int16_t)(words)[lane])
#define LOAD_B16 LOAD_U16
#define LOAD_BF16 LOAD_U16
#define LOAD_F16 LOAD_F32
#define LOAD_U32(words) ((words)[lane])
#define LOAD_I32(words) ((int32_t)(words)[lane])
#define LOAD_F32(words) as_float((words)[lane])
#define LOAD_V2F LOAD_U32
#define LOAD_V2I LOAD_U32
#define LOAD_V2B LOAD_U32
#define LOAD_MASK LOAD_U32
#define LOAD_U64(words) join_words((words)[lane], (words)[LANES + lane])
#define LOAD_I64(words) ((int64_t)LOAD_U64(words))
#define LOAD_F64(words) as_double(LOAD_U64(words))

#define STORE_NO(value) (flag = (value))
#define STORE_U16(value) (operands.result[lane] = (uint16_t)(value))
#define STORE_I16 STORE_U16
#define STORE_F16 STORE_F32
#define STORE_U32(value) (operands.result[lane] = (uint32_t)(value))
#define STORE_I32 STORE_U32
#define STORE_F32(value) (operands.result[lane] = float_bits((float)(value)))
#define STORE_U64(value) store_wide(operands.result + lane, value)
#define STORE_I64 STORE_U64
#define STORE_F64(value) STORE_U64(double_bits(value))

#define SATURATE_U16(value) saturate(value, 0, UINT16_MAX)
#define SATURATE_I16(value) saturate(value, INT16_MIN, INT16_MAX)
#define SATURATE_U32(value) saturate(value, 0, UINT32_MAX)
#define SATURATE_I32(value) saturate(value, INT32_MIN, INT32_MAX)

ISA_INLINE void store_wide(uint32_t *low, uint64_t value)
{
    low[0] = (uint32_t)value;
    low[LANES] = (uint32_t)(value >> 32);
}

/* Out of line, as clamped integers are rare and would double the time that this file takes to compile. */
__attribute__((noinline, unused)) static int64_t saturate(int64_t value, int64_t lowest, int64_t highest)
{
    return WITHIN(value, lowest, highest);
}

#define UNUSED __attribute__((unused))
#define KERNEL(name, form, source_type, D, A, B, C, meaning)                                                           \
    KERNEL_SPECIFIERS void name(const struct lane_operands *shared)                                                    \
    {                                                                                                                  \
        const struct lane_operands operands = *shared;                                                                 \
        UNUSED const uint32_t mode = operands.mode;                                                                    \
        UNUSED const uint32_t parameter = operands.parameter;                                                          \
        for_each_lane(operands.halves) {                                                                               \
            UNUSED source_type a = LOAD_##A(operands.sources[0]);                                                      \
            UNUSED source_type b = LOAD_##B(operands.sources[1]);                                                      \
            UNUSED source_type c = LOAD_##C(operands.sources[2]);                                                      \
            UNUSED uint32_t vcc = (form) == FORM_READS_VCC ? operands.sources[3][lane] : 0;                            \
            uint32_t flag = 0;                                                                                         \
            STORE_##D(meaning);                                                                                        \
            if ((form) == FORM_CARRY || (form) == FORM_COMPARE)                                                        \
                operands.flags[lane] = -flag;                                                                          \
        }                                                                                                              \
    }

#endif
