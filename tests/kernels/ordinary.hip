// Kernels of the kinds that programs are made of. They use only what AMD's headers, ours and CUDA all have, and assume
// no wave size. One translation unit, because a compiler spends most of its time on the headers.
#include "ordinary/arithmetic.hpp"
#include "ordinary/arrays.hpp"
#include "ordinary/collectives.hpp"
#include "ordinary/control.hpp"
