/* Makes a loop over the lanes, and a meaning, from each row of meanings/vector.def. */
#include "kernel.h"
#include "numbers.h"

#define KERNEL_SPECIFIERS static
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
#define USES(function) .kernel = (function), .kernel_number = KERNEL_##function
#define VECTOR(name, form, D, A, B, C, meaning) ROW(name, form, D, A, B, C, USES(name))
#define CLAMPS(name, form, D, A, B, C, meaning)                                                                        \
    ROW(name, form, D, A, B, C, USES(name), .saturating_kernel = name##_clamp)
#define CARRIES(name, C, limit, meaning) CLAMPS(name, CARRY, U32, U32, U32, C, meaning)
#define SAME_AS(name, form, D, A, B, C, other) ROW(name, form, D, A, B, C, USES(other))

#define COMPARISON(suffix, A, B, ...)                                                                                  \
    ROW(v_cmp_##suffix, COMPARE, NO, A, B, NO, __VA_ARGS__)                                                            \
    ROW(v_cmpx_##suffix, COMPARE_EXEC, NO, A, B, NO, __VA_ARGS__)
/* `relations` is the set of enum relation for which the condition holds. */
#define CONDITION(name, relations, suffix, type)                                                                       \
    COMPARISON(name##_##suffix, type, type, USES(compare_##suffix), .parameter = (relations))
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
#define CLASSIFY(suffix, A, B, meaning) COMPARISON(class_##suffix, A, B, USES(classify_##suffix))

static const struct opcode rows[] = {
#include "../meanings/vector.def"
};

const struct meaning_table PER_BACKEND(isa_vector_meanings) = {rows, ISA_COUNT(rows)};
