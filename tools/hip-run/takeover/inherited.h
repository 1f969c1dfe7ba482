/*
 * Puts hip-run's variables back into the environment of a child, when a launcher has cleared it or has set its own
 * LD_PRELOAD. What they should be is read from this process's environment at its start.
 */
#pragma once

#include <stddef.h>

/* The names of the variables that hip-run has set, with spaces between them. */
#define INHERITED_VARIABLE "LIBHIP_RUN_VARIABLES"

/*
 * Without the first option, AddressSanitizer refuses to start behind a preloaded library. Without the second, its leak
 * check crashes on dynamic TLS, which most TLS is under an auditor.
 */
#define INHERITED_ASAN_OPTIONS "verify_asan_link_order=0:intercept_tls_get_addr=0"

/* The value of ESCAPE_VARIABLE, or NULL. */
const char *inherited_escape_mark(void);

/* The bytes that inherited_restore() needs for `environment`, which may be NULL. Zero if it lacks nothing. */
size_t inherited_room(char *const *environment);

/* Makes a complete copy of `environment` in `room`. It allocates nothing, and so is safe after vfork(). */
char **inherited_restore(char *const *environment, void *room);
