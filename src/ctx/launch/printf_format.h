/* Prints what a kernel passed to printf. The bytes come from a GPU and are trusted in nothing. */
#pragma once

#include <stddef.h>
#include <stdio.h>

/* A larger width or precision is cut to this. */
enum {
    PRINTF_MAX_WIDTH = 65536
};

/*
 * `arguments` has 8 bytes for each number and pointer, and each string in place, padded to a multiple of 8. It need not
 * be aligned. A conversion that is unknown or has no argument left is printed as it stands, and %n stores nothing.
 * Gives the number of bytes printed, or -1.
 */
int printf_format(FILE *output, const char *format, const void *arguments, size_t size);

/* The same, where the format is the first of the arguments. */
int printf_format_message(FILE *output, const void *message, size_t size);
