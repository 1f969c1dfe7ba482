/* Whole registers between half and float. Compilers do not find the processor's instructions for this by themselves. */
#include "../half.h"
#include "lanes.h"

#if defined(__F16C__)
#include <immintrin.h>

void PER_BACKEND(isa_widen_halves)(uint32_t *to, const uint32_t *from, unsigned halves)
{
    for (size_t lane = 0; lane < (size_t)halves * 32; lane += 8) {
        __m256i words = _mm256_and_si256(_mm256_loadu_si256((const __m256i *)(from + lane)), _mm256_set1_epi32(0xffff));
        __m128i packed = _mm_packus_epi32(_mm256_castsi256_si128(words), _mm256_extracti128_si256(words, 1));
        __m256i floats = _mm256_castps_si256(_mm256_cvtph_ps(packed));

        /* The conversion quiets a signalling NaN, which minimum and maximum have to see. */
        __m256i signalling =
            _mm256_cmpeq_epi32(_mm256_and_si256(words, _mm256_set1_epi32(0x7e00)), _mm256_set1_epi32(HALF_INFINITY));
        floats = _mm256_andnot_si256(_mm256_and_si256(signalling, _mm256_set1_epi32(0x400000)), floats);
        _mm256_storeu_si256((__m256i *)(to + lane), floats);
    }
}

void PER_BACKEND(isa_narrow_floats)(uint32_t *values, unsigned halves)
{
    for (size_t lane = 0; lane < (size_t)halves * 32; lane += 8) {
        __m128i packed = _mm256_cvtps_ph(_mm256_loadu_ps((const float *)(values + lane)), _MM_FROUND_TO_NEAREST_INT);
        _mm256_storeu_si256((__m256i *)(values + lane), _mm256_cvtepu16_epi32(packed));
    }
}

#else

void PER_BACKEND(isa_widen_halves)(uint32_t *to, const uint32_t *from, unsigned halves)
{
    for_each_lane(halves)
        to[lane] = float_bits(half_to_float(from[lane]));
}

void PER_BACKEND(isa_narrow_floats)(uint32_t *values, unsigned halves)
{
    for (size_t lane = 0; lane < (size_t)halves * 32; lane++)
        values[lane] = isa_round_to_half(as_float(values[lane]), ROUND_NEAREST);
}

#endif
