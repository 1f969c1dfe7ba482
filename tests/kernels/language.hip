// Each feature of the kernel language. It also builds with nvcc, which makes CUDA a second opinion on what is expected.
// Covers: __hipRegisterManagedVar
#include "language/atomics.hpp"
#include "language/basics.hpp"
#include "language/bits.hpp"
#include "language/groups.hpp"
#include "language/half.hpp"
#include "language/math.hpp"
#include "language/warp.hpp"
