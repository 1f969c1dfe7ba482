#include "hip-run/takeover/names.h"

#include <string.h>

#include "hip-run/takeover/elf_file.h"
#include "hip-run/takeover/paths.h"

enum {
    MAX_STAND_INS = 8
};

static struct stand_in {
    struct link_map *map;
    char *loaders_name; /* the loader frees l_name, so it gets this back first */
    char displaced[PATH_MAX];
} stand_ins[MAX_STAND_INS];

static bool has_triton;

/* The entry for a library. Passing NULL finds an unused entry. */
static struct stand_in *find(const struct link_map *map)
{
    for (size_t i = 0; i < MAX_STAND_INS; i++)
        if (stand_ins[i].map == map)
            return &stand_ins[i];
    return NULL;
}

/* Beside AMD's rocm_sdk wheel, Triton refuses to work unless the loader lists that wheel's own libamdhip64. */
static void suit_triton(void)
{
    for (size_t i = 0; has_triton && i < MAX_STAND_INS; i++)
        if (stand_ins[i].map && strstr(stand_ins[i].displaced, "/_rocm_sdk"))
            stand_ins[i].map->l_name = stand_ins[i].displaced;
}

void names_dropin_opened(struct link_map *map, const char *path, const char *displaced)
{
    struct stand_in *stand_in = find(NULL);
    if (!stand_in || !path_format(stand_in->displaced, "%s", displaced))
        return;
    stand_in->map = map;
    stand_in->loaders_name = map->l_name;
    map->l_name = (char *)path;
    suit_triton();
}

void names_other_opened(const struct link_map *map)
{
    has_triton = has_triton || library_has_stem(map->l_name, "libtriton");
    suit_triton();
}

void names_closed(struct link_map *map)
{
    struct stand_in *stand_in = find(map);
    if (stand_in) {
        map->l_name = stand_in->loaders_name;
        stand_in->map = NULL;
    }
}

bool names_is_stand_in(const struct link_map *map)
{
    return find(map) != NULL;
}
