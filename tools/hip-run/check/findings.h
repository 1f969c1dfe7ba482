/* What the writers of report files ask of a finding in its JSON form. */
#pragma once

#include <string.h>

#include "hip-run/results.h"

static inline bool finding_is_suppressed(const json_t *finding)
{
    return json_object_get(finding, "suppressed_by") != NULL;
}

static inline bool finding_is_error(const json_t *finding)
{
    return strcmp(member_text(finding, "severity"), "error") == 0;
}

static inline json_t *finding_first_place(const json_t *finding)
{
    return json_array_get(json_object_get(finding, "places"), 0);
}

/* The kernel, or else the HIP function, or else "". */
static inline const char *place_actor(const json_t *place)
{
    return member_text(place, json_object_get(place, "kernel") ? "kernel" : "call");
}
