/*
 * Without an auditor, the loader sizes each thread's static TLS for all the libraries that a program starts with. With
 * one, it must fix the size before it has seen them, and refuses those that do not fit, such as jemalloc and the
 * sanitizers' runtimes. A tunable adds room, which comes out of every thread's stack, so it cannot simply be large.
 */
#pragma once

#define STATIC_TLS_TUNABLE "glibc.rtld.optional_static_tls"

enum {
    /* glibc's default for the tunable. This much stays free for libraries that the program opens later. */
    STATIC_TLS_FOR_LATER = 512,
    /* What hip-run adds from the start. It is enough for most programs. */
    STATIC_TLS_USUAL = 4096,
};

/* Counts a library that the program starts with. If room is short, the process starts again with more. */
void static_tls_make_room(const char *library);
