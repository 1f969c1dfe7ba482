/* The markers of a profiler that ROCm no longer has. They expand to nothing, as they do in AMD's header. */
#pragma once

#define HIP_SCOPED_MARKER(name, group)
#define HIP_BEGIN_MARKER(name, group)
#define HIP_END_MARKER()
