#include "checker/shadow/tally.h"

#define KEPT_TALLIES 64
#define LARGEST_ITEM 64
/* The last item may end in padding. */
#define LARGEST_PADDING 7

static struct tally tallies[KEPT_TALLIES];

void tally_add(struct tally tally)
{
    static unsigned next;
    unsigned index = 0;

    while (index < KEPT_TALLIES && tallies[index].address != tally.address)
        index++;
    tallies[index < KEPT_TALLIES ? index : next++ % KEPT_TALLIES] = tally;
}

/* Whether the first `used` of `size` bytes may be `count` items of an array. */
static bool counts_items(uint32_t count, uint64_t used, uint64_t size)
{
    if (count == 0 || used == 0)
        return count == 0 && used == 0;

    uint64_t item = (used + count - 1) / count;
    uint64_t padding = (item * count) - used;
    for (; item <= LARGEST_ITEM && padding <= smaller(LARGEST_PADDING, item / 2); item++, padding += count)
        if (size % item == 0)
            return true;
    return false;
}

uint64_t tally_used_bytes(const struct written *written, uint64_t base, uint64_t offset, uint64_t size, uint64_t serial)
{
    uint64_t used = written_end(written, offset, size) - offset;

    for (const struct tally *tally = tallies; used < size && tally < tallies + KEPT_TALLIES; tally++) {
        uint64_t place = tally->address - (base + offset);
        if (tally->serial <= serial)
            continue;
        if (place >= size && counts_items(tally->value, used, size))
            return used;
        for (uint64_t header = 4; place < LARGEST_LIST_HEADER && header <= smaller(LARGEST_LIST_HEADER, used);
             header *= 2)
            if (place < header && counts_items(tally->value, used - header, size - header))
                return used;
    }
    return size;
}
