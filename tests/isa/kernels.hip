// The kernel tests in one translation unit, which is the cheapest way to compile them for many targets.
#include "../kernels/language.hip"
#include "../kernels/ordinary.hip"
#include "../kernels/services.hip"
#include "waves.hip"
