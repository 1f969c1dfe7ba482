/* Finds the parts of libhip from the place of the running tool, so that a prefix or a build folder can be moved. */
#pragma once

enum layout_part {
    LAYOUT_DROPINS,
    LAYOUT_VIRTUAL_GPU,
    LAYOUT_CHECKER,
    LAYOUT_TRACER,
};

/* The absolute path of the part's file, which the caller frees, or NULL when it is not there. */
char *layout_find(enum layout_part part);

/* The absolute path of the running tool, which the caller frees. */
char *layout_self(void);
