/*
 * The host API on NVIDIA's platform: inline functions over CUDA's runtime and driver, with no library of ours.
 * The build generates the two renamed_ headers. The others hold what takes more than one call of CUDA.
 */
#pragma once

#if defined(HIP_API_PER_THREAD_DEFAULT_STREAM) && !defined(CUDA_API_PER_THREAD_DEFAULT_STREAM)
#ifdef __CUDACC__
#error "With nvcc, HIP_API_PER_THREAD_DEFAULT_STREAM also needs the flag --default-stream per-thread"
#endif
#define CUDA_API_PER_THREAD_DEFAULT_STREAM
#endif

#include <stddef.h>
#include <stdint.h>
#include <string.h>

#include <cuda.h>
#include <cuda_runtime_api.h>

#if CUDART_VERSION < 13000
#error "HIP's NVIDIA platform needs CUDA 13 or later"
#endif

#include "../api/host_defines.h"

#include "renamed_types.h"

struct hsa_agent_s;
struct hsa_queue_s;

#ifndef USE_PEER_NON_UNIFIED
#define USE_PEER_NON_UNIFIED 1
#endif

/* HIP still has some calls that CUDA deprecates. */
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wdeprecated-declarations"
#ifdef __NVCC_DIAG_PRAGMA_SUPPORT__
#pragma nv_diagnostic push
#pragma nv_diag_suppress 1215, 1444
#endif

#include "results.h"

#include "renamed_functions.h"

#include "device.h"
#include "error.h"
#include "launch.h"
#include "memory.h"

#ifdef __NVCC_DIAG_PRAGMA_SUPPORT__
#pragma nv_diagnostic pop
#endif
#pragma GCC diagnostic pop
