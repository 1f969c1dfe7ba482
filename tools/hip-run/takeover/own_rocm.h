/*
 * The program's own ROCm, known from the libamdhip64 that libhip displaced. Libraries are looked for as that file would
 * have found them. Each path given here is valid until the next call. The loader's lock guards everything.
 */
#pragma once

#include <stdbool.h>

#define ROCR_STEM "libhsa-runtime64"
#define HIPRTC_STEM "libhiprtc"

/* Reads LD_LIBRARY_PATH before the program can change it, as the loader does. */
void own_rocm_start(void);

/*
 * Notes the displaced file; later calls are ignored. `by_run_path` says that another file's DT_RPATH or DT_RUNPATH led
 * to `path`.
 */
void own_rocm_adopt(const char *path, unsigned soname_version, bool by_run_path);

/*
 * The displaced file's folder, and the ROCr and hiprtc that it would have loaded. These and the two below give NULL if
 * there is none.
 */
const char *own_rocm_folder(void);
const char *own_rocm_rocr(void);
const char *own_rocm_hiprtc(void);

/* The part of ROCm, such as comgr, that the displaced file would have brought in, if that answers to `name`. */
const char *own_rocm_brought_in(const char *name);

/* That ROCm's copy of a common library, such as libelf, which libhip and ROCr must share. */
const char *own_rocm_private_copy(const char *soname);
