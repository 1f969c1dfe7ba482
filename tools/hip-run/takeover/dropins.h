/* libhip's drop-in libraries, and which of them stands in for a file. */
#pragma once

#include <stdbool.h>

#define HIP_STEM "libamdhip64"
#define CORE_STEM "libhip-core"

enum dropin {
    DROPIN_5_2,
    DROPIN_5_7,
    DROPIN_6,
    DROPIN_7,
    DROPIN_NONE,
};

enum runtime_kind {
    NOT_A_RUNTIME,
    RUNTIME_OF_LIBHIP,
    RUNTIME_OF_OTHERS,
};

struct runtime_file {
    enum runtime_kind kind;
    enum dropin dropin; /* the one with the same ABI */
};

/* Finds the drop-ins from the auditor's own path. False if they are missing. */
bool dropins_start(void);

const char *dropins_folder(void);
const char *dropins_core(void);
const char *dropin_path(enum dropin dropin);
unsigned dropin_soname_version(enum dropin dropin);

/* The drop-in for the version in a library's name, for when there is no file to look at. */
enum dropin dropin_for_name(const char *name);

struct runtime_file runtime_file_identify(const char *path);
