// The number formats and the arithmetic that names its rounding, to the bit. It also builds with nvcc, where the same
// names are CUDA's functions: a pass there shows that what is expected here is what CUDA gives.
#include "numbers/complex.hpp"
#include "numbers/directed.hpp"
#include "numbers/sixteen_bits.hpp"
#include "numbers/tiny.hpp"
#ifdef __HIP_PLATFORM_AMD__
#include "numbers/amd.hpp"
#endif
