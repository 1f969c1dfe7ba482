/* What a program or library holds in place of its bundles when its code is in kpack archives. */
#pragma once

#include "codeobj/codeobj.h"

/* In the path of an archive, this stands for a target id. */
#define CO_KPACK_PLACEHOLDER "@GFXARCH@"

struct co_kpack_reference {
    char *name;   /* of the binary, as the archives have it */
    char **paths; /* of archives, in the order of the search */
    size_t path_count, path_capacity;
    bool overridden; /* ROCM_KPACK_PATH has replaced the binary's own paths */
};

/*
 * Reads the MessagePack that starts at `data`, of which at most `size` bytes are readable, and applies ROCM_KPACK_PATH
 * and ROCM_KPACK_PATH_PREFIX. `binary` is the absolute path of the file that holds it, free of symbolic links.
 * `reference` starts zeroed, and needs releasing after a failure too.
 */
enum co_status co_kpack_reference_read(const void *data, size_t size, const char *binary,
                                       struct co_kpack_reference *reference, struct co_error *error);
void co_kpack_reference_release(struct co_kpack_reference *reference);
