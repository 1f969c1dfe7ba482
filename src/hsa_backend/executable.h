/* A code object loaded on one GPU. */
#pragma once

#include "codeobj/codeobj.h"
#include "hsa_backend/agent.h"

struct hb_executable {
    struct hb_agent *agent;
    struct co_image image; /* ROCr's loader keeps pointing into it */
    struct co_object *object;
    uint64_t reader; /* hsa_code_object_reader_t */
    uint64_t handle; /* hsa_executable_t */
};

/*
 * Loads the code for `agent` from a bundle or an ELF; `size` may be CO_SIZE_UNKNOWN. Unless `copy` is set, `data` must
 * outlive the executable. On failure `error` has the cause, which is not logged. Waits for the GPU: hold no queue lock.
 */
enum hb_status hb_executable_load(struct hb_agent *agent, const void *data, size_t size, bool copy,
                                  struct hb_executable **out, struct co_error *error);
/* Unloads it. None of its kernels may be in flight. Accepts NULL. */
void hb_executable_destroy(struct hb_executable *executable);

/* These give HB_NOT_FOUND, and log nothing. */
enum hb_status hb_executable_kernel(const struct hb_executable *executable, const struct co_kernel *kernel,
                                    uint64_t *kernel_object);
enum hb_status hb_executable_variable(const struct hb_executable *executable, const char *name, void **address,
                                      size_t *size);

typedef bool hb_variable_visitor(const char *name, void *address, size_t size, void *data);

/* Calls `visit` for each variable, until it gives false. A name of 4096 bytes or more is given as "". */
void hb_executable_each_variable(const struct hb_executable *executable, hb_variable_visitor *visit, void *data);
