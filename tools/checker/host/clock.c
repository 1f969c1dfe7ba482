#include "checker/host/clock.h"

#include <string.h>

static uint64_t last_id;

/* The last copy that clock_add() made. Streams that wait for the same work all add one moment to one clock. */
static struct {
    uint64_t from_id;
    struct moment moment;
    struct clock *result; /* with no reference */
    uint64_t result_id;
} last_sum;

struct clock *clock_hold(struct clock *clock)
{
    if (clock)
        clock->references++;
    return clock;
}

void clock_release(struct clock *clock)
{
    if (!clock || --clock->references > 0)
        return;
    for (unsigned i = 0; clock->shift && i < CLOCK_WIDTH; i++)
        clock_release(clock->branches[i]);
    if (clock == last_sum.result)
        last_sum.result = NULL;
    free(clock);
}

/* Takes over the references to the model's branches. */
static struct clock *new_node(const struct clock *model)
{
    struct clock *node = new_zeroed(1, sizeof(*node));

    *node = *model;
    node->references = 1;
    node->id = ++last_id;
    node->covered_id = 0;
    return node;
}

/* A new reference to the same clock, as a tree whose top has at least this shift. */
static struct clock *raised(struct clock *clock, uint32_t shift)
{
    clock_hold(clock);
    while (clock && clock->shift < shift)
        clock = new_node(&(struct clock){.shift = clock->shift + CLOCK_BITS, .branches = {clock}});
    return clock;
}

static struct clock *with_tick(const struct clock *node, uint32_t shift, struct moment moment)
{
    struct clock model = node ? *node : (struct clock){.shift = shift, .branches = {NULL}};
    unsigned place = (moment.slot >> shift) % CLOCK_WIDTH;

    if (shift == 0)
        model.ticks[place] = moment.tick;
    for (unsigned i = 0; shift && i < CLOCK_WIDTH; i++)
        model.branches[i] =
            i == place ? with_tick(model.branches[i], shift - CLOCK_BITS, moment) : clock_hold(model.branches[i]);
    return new_node(&model);
}

void clock_set(struct clock **clock, struct moment moment)
{
    uint32_t shift = *clock ? (*clock)->shift : 0;

    while (moment.slot >> shift >= CLOCK_WIDTH)
        shift += CLOCK_BITS;
    struct clock *old = raised(*clock, shift);
    clock_release(*clock);
    *clock = with_tick(old, shift, moment);
    clock_release(old);
}

/* False if the node is missing or shared. A node that grows gets a new id, since others may have covered the old. */
static bool raise_in_place(struct clock *node, struct moment moment)
{
    if (!node || node->references > 1)
        return false;

    unsigned place = (moment.slot >> node->shift) % CLOCK_WIDTH;
    if (!node->shift) {
        node->ticks[place] = moment.tick;
    } else if (!raise_in_place(node->branches[place], moment)) {
        struct clock *old = node->branches[place];
        node->branches[place] = with_tick(old, node->shift - CLOCK_BITS, moment);
        clock_release(old);
    }
    node->id = ++last_id;
    return true;
}

void clock_add(struct clock **clock, struct moment moment)
{
    bool fits = *clock && moment.slot >> (*clock)->shift < CLOCK_WIDTH;
    uint64_t id = *clock ? (*clock)->id : 0;

    if (clock_has(*clock, moment) || (fits && raise_in_place(*clock, moment)))
        return;
    if (last_sum.result && last_sum.result->id == last_sum.result_id && last_sum.from_id == id &&
        last_sum.moment.slot == moment.slot && last_sum.moment.tick == moment.tick) {
        clock_hold(last_sum.result);
        clock_release(*clock);
        *clock = last_sum.result;
        return;
    }
    clock_set(clock, moment);
    last_sum.from_id = id;
    last_sum.moment = moment;
    last_sum.result = *clock;
    last_sum.result_id = (*clock)->id;
}

static bool has_contents(const struct clock *node, const struct clock *model)
{
    return node->shift
               ? memcmp((const void *)node->branches, (const void *)model->branches, sizeof(node->branches)) == 0
               : memcmp(node->ticks, model->ticks, sizeof(node->ticks)) == 0;
}

/* A new reference to the join of two trees of the same shift. It is one of the two wherever that can be. */
static struct clock *joined(struct clock *a, struct clock *b)
{
    if (!b || a == b || (a && a->covered_id == b->id))
        return clock_hold(a);
    if (!a || b->covered_id == a->id)
        return clock_hold(b);

    struct clock model = {.shift = a->shift};
    for (unsigned i = 0; i < CLOCK_WIDTH; i++) {
        if (model.shift)
            model.branches[i] = joined(a->branches[i], b->branches[i]);
        else
            model.ticks[i] = larger(a->ticks[i], b->ticks[i]);
    }

    struct clock *same = has_contents(a, &model) ? a : has_contents(b, &model) ? b : NULL;
    if (!same)
        return new_node(&model);
    for (unsigned i = 0; model.shift && i < CLOCK_WIDTH; i++)
        clock_release(model.branches[i]);
    same->covered_id = (same == a ? b : a)->id;
    return clock_hold(same);
}

void clock_join(struct clock **clock, struct clock *other)
{
    if (!other || other == *clock)
        return;

    struct clock *a = raised(*clock, other->shift);
    struct clock *b = raised(other, a ? a->shift : 0);
    clock_release(*clock);
    *clock = joined(a, b);
    clock_release(a);
    clock_release(b);
}

static void visit_advances(const struct clock *earlier, const struct clock *later, uint32_t first_slot,
                           void (*visit)(struct moment moment))
{
    for (unsigned i = 0; later && later != earlier && i < CLOCK_WIDTH; i++) {
        uint32_t slot = first_slot + (i << later->shift);
        if (!later->shift && later->ticks[i] > (earlier ? earlier->ticks[i] : 0))
            visit((struct moment){slot, later->ticks[i]});
        if (!later->shift)
            continue;

        /* A lower tree stands for the first branch of a higher one. */
        bool level = earlier && earlier->shift == later->shift;
        const struct clock *branch = level ? earlier->branches[i] : i == 0 ? earlier : NULL;
        visit_advances(branch, later->branches[i], slot, visit);
    }
}

void clock_each_advance(const struct clock *earlier, const struct clock *later, void (*visit)(struct moment moment))
{
    visit_advances(earlier, later, 0, visit);
}
