/*
 * The name under which the loader lists a drop-in, as debuggers, ldd, dladdr() and dl_iterate_phdr() see it. By itself
 * the loader keeps the path that it meant to try, which is that of the displaced file.
 */
#pragma once

#include <link.h>
#include <stdbool.h>

/* `path` is the drop-in's, and lasts for ever. `displaced` is "" if there was no such file. */
void names_dropin_opened(struct link_map *map, const char *path, const char *displaced);
void names_other_opened(const struct link_map *map);
void names_closed(struct link_map *map);

/* Whether the library was loaded in answer to a request for another file. */
bool names_is_stand_in(const struct link_map *map);
