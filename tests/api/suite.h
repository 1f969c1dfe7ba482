/*
 * What a file of conformance cases needs. docs/conformance.md says how to add one.
 *
 * Each case runs on a thread of its own, so it starts on device 0 with no last error. Cases share a process unless
 * they are ALONE. What a fixture gives out is released when the case ends.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#include <hip/hip_runtime_api.h>

#include "../harness/checks.h"

#ifdef __cplusplus
extern "C" {
#endif

/* ---- Cases ---- */

/* The flags of a case, besides ALONE. */
#define ANYWHERE 0U
#define AMD_ONLY (FIRST_SUITE_FLAG << 0)    /* has no meaning on NVIDIA */
#define LIBHIP_ONLY (FIRST_SUITE_FLAG << 1) /* a promise of ours where HIP and CUDA leave the behaviour undefined */
#define NVIDIA_ONLY (FIRST_SUITE_FLAG << 2)
#define TWO_GPUS (FIRST_SUITE_FLAG << 3)
#define CONCURRENT (FIRST_SUITE_FLAG << 4) /* work on one stream must finish while another is held up */
#define LARGE (FIRST_SUITE_FLAG << 5)      /* moves gigabytes: runs with --large */

/* `covers` names the functions that the case would catch doing nothing. A runtime that lacks one skips the case. */
#define CASE(name, covers, flags) TEST_CASE_WITH(name, flags, covers)

/* ---- Checks, besides those of checks.h. OK abandons the case when it fails; the others let it go on. ---- */

#define OK(call) (case_note_step(__FILE__, __LINE__, #call), check_success(__FILE__, __LINE__, #call, (call)))
#define FAILS(call, error) FAILS_EITHER_AS(#call, call, error, error)
#define FAILS_EITHER(call, error, other) FAILS_EITHER_AS(#call, call, error, other)
#define FAILS_EITHER_AS(text, call, error, other)                                                                      \
    (case_note_step(__FILE__, __LINE__, text), check_error(__FILE__, __LINE__, text, (call), error, other))
#define SUCCEEDS(call) FAILS_EITHER_AS(#call, call, hipSuccess, hipSuccess)
#define REFUSED(call) (case_note_step(__FILE__, __LINE__, #call), check_refused(__FILE__, __LINE__, #call, (call)))
/* `actual` is any memory that hipMemcpy reads. */
#define CHECK_DEVICE_BYTES(actual, expected, bytes)                                                                    \
    check_bytes(__FILE__, __LINE__, #actual, downloaded(actual, bytes), expected, bytes)
/* Checks that libhip has logged a message with this text since the case began. Other runtimes always pass. */
#define CHECK_MESSAGE(text) check_message(__FILE__, __LINE__, text)

void check_success(const char *file, int line, const char *text, hipError_t result);
void check_error(const char *file, int line, const char *text, hipError_t result, hipError_t error, hipError_t other);
void check_refused(const char *file, int line, const char *text, hipError_t result);
void check_message(const char *file, int line, const char *text);

/* ---- The runtime under test ---- */

bool on_libhip(void);
bool on_nvidia(void);
bool on_virtual_gpu(void);
/* The N of libamdhip64.so.N, or 0 through another library. */
int soname_abi(void);
/* The value of --seed. */
uint32_t suite_seed(void);

/* ---- Fixtures, for the current device ---- */

void *device_buffer(size_t bytes);                      /* zeroed */
void *device_copy_of(const void *source, size_t bytes); /* of host memory */
void *pinned_buffer(size_t bytes);                      /* zeroed, portable, and visible to kernels at this address */
void *host_buffer(size_t bytes);                        /* zeroed, pageable, page-aligned */
void *pattern_buffer(size_t bytes, uint32_t seed);      /* a host_buffer of random bytes */
void *downloaded(const void *source, size_t bytes);     /* a host_buffer that hipMemcpy filled */
uint32_t device_word(const void *source);
hipStream_t new_stream(unsigned flags);
hipEvent_t new_event(unsigned flags);
int device_attribute(hipDeviceAttribute_t attribute);
/* A file that the build put beside the suite. */
const char *built_file_path(const char *name);
/* A host_buffer with the file's contents and a zero byte after them. */
void *read_file(const char *path, size_t *size);
/* The path of a file with these contents. */
const char *temporary_file(const void *contents, size_t size);
void at_case_end(void (*release)(void *object), void *object);

uint32_t next_random(uint32_t *state);
/* Long enough for work that should not run to show that it does. Correct code passes however long this takes. */
void pause_briefly(void);
/* Runs the function on `count` threads, which get 0 to count - 1, and waits for them. */
void run_threads(void (*function)(int index, void *data), int count, void *data);

/* A gate is a kernel that holds up a stream until the host opens it, or the case ends. */
struct gate;
struct gate *gate_shut(hipStream_t stream);
void gate_open(struct gate *gate);
/* Opens it from another thread after a pause, for a call that is expected to wait. */
void gate_open_soon(struct gate *gate);
bool gate_is_open(const struct gate *gate);

/* ---- Other processes ---- */

void child_register(const char *name, void (*run)(void));

/* The body of a new process. It uses the same checks, and exits with 0 if all of them hold. */
#define CHILD(name)                                                                                                    \
    static void child_##name(void);                                                                                    \
    __attribute__((constructor)) static void register_child_##name(void)                                               \
    {                                                                                                                  \
        child_register(#name, child_##name);                                                                           \
    }                                                                                                                  \
    static void child_##name(void)

struct child;
/* After the name come its extra variables, each as "NAME=value", then NULL. */
__attribute__((sentinel)) struct child *child_start(const char *name, ...);
void child_send(struct child *child, const void *data, size_t bytes);
void child_receive(struct child *child, void *data, size_t bytes);
/* Waits for the child, checks that it exited with 0, and gives all that it wrote to stdout and stderr. */
const char *child_finish(struct child *child);
void parent_send(const void *data, size_t bytes);
void parent_receive(void *data, size_t bytes);

#ifdef __cplusplus
}
#endif
