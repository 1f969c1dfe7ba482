// What lanes do together. It is compiled with clang's analysis of unset arguments on, which `hipflags` turns off, so
// that it shows the headers alone to be right. It also builds with nvcc.
#include "collectives/groups.hpp"
#include "collectives/operations.hpp"
#include "collectives/unset.hpp"
#include "collectives/warp.hpp"
#ifdef __HIP_PLATFORM_AMD__
#include "collectives/amd.hpp"
#endif
