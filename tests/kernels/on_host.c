/* The number types in plain host code, as C and as C++. The bits are those of IEEE 754 and the Open Compute Project. */
#include <hip/hip_bfloat16.h>
#include <hip/hip_complex.h>
#include <hip/hip_fp4.h>
#include <hip/hip_math_constants.h>

#define EXPECT(holds) (failures += (holds) ? 0 : puts("not " #holds) + 1)

int main(void)
{
    int failures = 0;

    EXPECT(hipCabs(hipCmul(make_hipDoubleComplex(3, 4), make_hipDoubleComplex(0, 2))) == 10);
    EXPECT(cos(HIP_PI) == -1 && isinf(HIP_INF_F));
    EXPECT(sizeof(__half2_raw) == 4 && sizeof(hip_bfloat16) == 2 && sizeof(float3) == 12 && __alignof__(float4) == 16);
#ifdef __cplusplus
    EXPECT(__half_as_ushort(__half(1) / __half(3)) == 0x3555);
    EXPECT(__half_as_ushort(__hfma2(half2(1, 2), half2(3, 4), half2(5, 6)).y) == 0x4b00);
    EXPECT(half2(1, 2) * 3 == half2(3, 6));
    EXPECT(__bfloat16_as_ushort(__hip_bfloat16(0.1)) == 0x3dcd && hip_bfloat16(0.1F).data == 0x3dcd);
    EXPECT(__hip_fp8_e4m3(1000).__x == 0x7e && __hip_fp4x2_e2m1(float2(0.5F, -6)).__x == 0xf1);
    enum {
        three = 3
    };
    volatile __half shared;
    __half copy;
    __hip_bfloat16 other;
    shared = __half(three);
    copy = shared;
    other = hip_bfloat16(copy);
    EXPECT(__half_as_ushort(copy) == 0x4200 && __bfloat16_as_ushort(other) == 0x4040);
    copy = __hip_cvt_fp8_to_halfraw(__hip_fp8_e4m3(hip_bfloat16(0.5F)).__x, __HIP_E4M3);
    EXPECT(__half_as_ushort(copy) == 0x3800 && static_cast<__half_raw>(__hip_fp4_e2m1(6)).x == 0x4600);
    EXPECT(__hip_bfloat162(1, 2) * 3 == __hip_bfloat162(3, 6));
    EXPECT(int2(1, 2) * 2 + int2(1) == make_int2(3, 4));
    EXPECT(++float3{1} == make_float3(2, 1, 1) && (make_vector_type<int, 4>(7).w == 7));
#endif
    return failures != 0;
}
