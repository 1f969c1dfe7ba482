/* C++ names as people write them. */
#pragma once

/* A mangled name can refer back to its own parts, so that 300 bytes stand for gigabytes. */
#define DEMANGLED_MAX_BYTES (1 << 20)

/* Gives text from malloc(). NULL if the name is not mangled, or if its text would pass the limit or finds no memory. */
char *demangle(const char *name);
