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

bool activity_check(const struct activity *activity, const struct actor *actor, hipError_t error)
{
    if (error != hipSuccess)
        case_fail("%s: %s: %s", activity->name, actor->last_call,
                  error == WRONG_RESULT ? "does not hold" : hipGetErrorName(error));
    return error == hipSuccess;
}

static void run_current_activity(void)
{
    const struct activity *activity = case_current()->data;
    struct actor actor = {0};
    activity_check(activity, &actor, activity_run(activity, &actor));
}

void activities_register_at(const char *file, int line, const struct activity *activities, size_t count,
                            void (*run)(void))
{
    for (const struct activity *activity = activities; activity < activities + count; activity++)
        case_register(&(struct test_case){activity->name, run ? run : run_current_activity, 0, activity, file, line});
}
