/*
 * The auditor, which hip-run names in LD_AUDIT (see rtld-audit(7)). The loader shows it each name and each path that it
 * is about to try. When a path holds a HIP runtime, the auditor answers with the drop-in of the same ABI, and from then
 * on it finds ROCr, hiprtc and comgr where the displaced runtime would have.
 */
#pragma once

#define AUDITOR_FILE "libhip-audit.so"

/* dlopen() of an absolute path with this before it gives that very file. hip-bench loads AMD's runtime so. */
#define AUDITOR_KEEP_PREFIX "/./."
