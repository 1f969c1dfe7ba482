/* Makes a loop over the lanes, and a meaning, from each row of meanings/vector.def. */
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
__attribute__((noinline)) static int64_t saturate(int64_t value, int64_t lowest, int64_t highest)
{
    return WITHIN(value, lowest, highest);
}

#define UNUSED __attribute__((unused))
#define KERNEL(name, form, source_type, D, A, B, C, meaning)                                                           \
    static void name(const struct lane_operands *shared)                                                               \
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

#define VECTOR(name, form, D, A, B, C, meaning) KERNEL(name, FORM_##form, __auto_type, D, A, B, C, meaning)
#define CLAMPS(name, form, D, A, B, C, meaning)                                                                        \
    KERNEL(name, FORM_##form, int64_t, D, A, B, C, meaning)                                                            \
    KERNEL(name##_clamp, FORM_##form, int64_t, D, A, B, C, SATURATE_##D(meaning))
#define CARRIES(name, C, limit, meaning)                                                                               \
    KERNEL(name, FORM_CARRY, uint32_t, U32, U32, U32, C, meaning)                                                      \
    KERNEL(name##_clamp, FORM_CARRY, uint32_t, U32, U32, U32, C, (c = (meaning), flag ? (limit) : c))
#define SAME_AS(name, form, D, A, B, C, other)
#define COMPARE_FLOATS(suffix, type)                                                                                   \
    KERNEL(compare_##suffix, FORM_COMPARE, __auto_type, NO, type, type, NO,                                            \
           holds(parameter, (a < b), (a == b), (a > b)))
#define COMPARE_INTEGERS COMPARE_FLOATS
#define CLASSIFY(suffix, A, B, meaning) KERNEL(classify_##suffix, FORM_COMPARE, __auto_type, NO, A, B, NO, meaning)
#include "../meanings/vector.def"
#undef VECTOR
#undef CLAMPS
#undef CARRIES
#undef SAME_AS
#undef COMPARE_FLOATS
#undef COMPARE_INTEGERS
#undef CLASSIFY

#define ROW(mnemonic, FORM, D, A, B, C, ...)                                                                           \
    {.name = #mnemonic,                                                                                                \
     .form = FORM_##FORM,                                                                                              \
     .result_type = TYPE_##D,                                                                                          \
     .source_types = {TYPE_##A, TYPE_##B, TYPE_##C},                                                                   \
     __VA_ARGS__},
#define VECTOR(name, form, D, A, B, C, meaning) ROW(name, form, D, A, B, C, .kernel = (name))
#define CLAMPS(name, form, D, A, B, C, meaning)                                                                        \
    ROW(name, form, D, A, B, C, .kernel = (name), .saturating_kernel = name##_clamp)
#define CARRIES(name, C, limit, meaning) CLAMPS(name, CARRY, U32, U32, U32, C, meaning)
#define SAME_AS(name, form, D, A, B, C, other) ROW(name, form, D, A, B, C, .kernel = (other))

#define COMPARISON(suffix, A, B, ...)                                                                                  \
    ROW(v_cmp_##suffix, COMPARE, NO, A, B, NO, __VA_ARGS__)                                                            \
    ROW(v_cmpx_##suffix, COMPARE_EXEC, NO, A, B, NO, __VA_ARGS__)
/* `relations` is the set of enum relation for which the condition holds. */
#define CONDITION(name, relations, suffix, type)                                                                       \
    COMPARISON(name##_##suffix, type, type, .kernel = compare_##suffix, .parameter = (relations))
/* clang-format off */
#define COMMON_CONDITIONS(...) \
    CONDITION(f, 0, __VA_ARGS__) CONDITION(lt, 1, __VA_ARGS__) CONDITION(eq, 2, __VA_ARGS__) \
    CONDITION(le, 3, __VA_ARGS__) CONDITION(gt, 4, __VA_ARGS__) CONDITION(ge, 6, __VA_ARGS__)
#define COMPARE_FLOATS(...) \
    COMMON_CONDITIONS(__VA_ARGS__) CONDITION(lg, 5, __VA_ARGS__) CONDITION(o, 7, __VA_ARGS__) \
    CONDITION(u, 8, __VA_ARGS__) CONDITION(nge, 9, __VA_ARGS__) CONDITION(nlg, 10, __VA_ARGS__) \
    CONDITION(ngt, 11, __VA_ARGS__) CONDITION(nle, 12, __VA_ARGS__) CONDITION(neq, 13, __VA_ARGS__) \
    CONDITION(nlt, 14, __VA_ARGS__) CONDITION(tru, 15, __VA_ARGS__)
#define COMPARE_INTEGERS(...) COMMON_CONDITIONS(__VA_ARGS__) CONDITION(ne, 5, __VA_ARGS__) CONDITION(t, 7, __VA_ARGS__)
/* clang-format on */
#define CLASSIFY(suffix, A, B, meaning) COMPARISON(class_##suffix, A, B, .kernel = classify_##suffix)

static const struct opcode rows[] = {
#include "../meanings/vector.def"
};

const struct meaning_table PER_BACKEND(isa_vector_meanings) = {rows, ISA_COUNT(rows)};
