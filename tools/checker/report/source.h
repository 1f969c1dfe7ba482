/* Turns code addresses into functions and source lines, for host and device code alike. It needs report_lock(). */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define MAX_FRAMES 64

/* One level of a call stack. Its strings last until their `struct source` is closed. Any of them may be NULL. */
struct frame {
    const char *function; /* demangled */
    const char *file;
    const char *directory; /* where the compiler ran, which a relative `file` starts from */
    unsigned line;         /* 0 for an instruction that the compiler merged from several lines */
    unsigned column;
    bool inlined;       /* into the next frame */
    const char *binary; /* the program or library, for host code */
    uint64_t offset;    /* the address within the ELF file */
};

/* Innermost first. Frames past the last are dropped. */
struct stack {
    struct frame frames[MAX_FRAMES];
    size_t count;
};

/* The symbols and debug information of one ELF file. */
struct source;

/* These return NULL for what cannot be read, and the functions below accept that. `image` must outlive the source. */
struct source *source_open_file(const char *path);
struct source *source_open_image(void *image, size_t size);
void source_close(struct source *source);

/* Appends a frame for each inlined function at `offset`, and one for the function that holds them. */
void source_add_frames(struct source *source, const char *binary, uint64_t offset, struct stack *stack);

/* Whether the frame lies in a header of HIP, of the compiler or of the C++ library. */
bool frame_is_in_system_header(const struct frame *frame);
/* The frame's file as an absolute path, where that is known. The caller frees it. NULL if it has no file. */
char *frame_path(const struct frame *frame);

/* The innermost frame outside the system's headers, or else the innermost. NULL for an empty stack. */
const struct frame *stack_own_frame(const struct stack *stack);
