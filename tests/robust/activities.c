/* The one list of all activities. */
#include "actor.h"

const struct activity *activity_at(unsigned index)
{
    const struct activity *lists[] = {memory_activities, stream_activities, code_activities, graph_activities};
    for (size_t i = 0; i < COUNT_OF(lists); i++)
        for (const struct activity *activity = lists[i]; activity->name; activity++)
            if (!index--)
                return activity;
    return NULL;
}

unsigned activity_count(void)
{
    unsigned count = 0;
    while (activity_at(count))
        count++;
    return count;
}
