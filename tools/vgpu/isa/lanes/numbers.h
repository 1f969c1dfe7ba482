/* A number for each kernel of meanings/vector.def. */
#ifndef VGPU_ISA_LANES_NUMBERS_H
#define VGPU_ISA_LANES_NUMBERS_H

enum kernel_number {
    KERNEL_NONE,
#define VECTOR(name, ...) KERNEL_##name,
#define CLAMPS VECTOR
#define CARRIES VECTOR
#define SAME_AS(...)
#define COMPARE_FLOATS(suffix, type) KERNEL_compare_##suffix,
#define COMPARE_INTEGERS COMPARE_FLOATS
#define CLASSIFY(suffix, ...) KERNEL_classify_##suffix,
#include "../meanings/vector.def"
#undef VECTOR
#undef CLAMPS
#undef CARRIES
#undef SAME_AS
#undef COMPARE_FLOATS
#undef COMPARE_INTEGERS
#undef CLASSIFY
    KERNEL_COUNT,
};

#endif
