#include "ctx/graph/layout.h"

#include <stdlib.h>
#include <string.h>

#define ALIGNMENT 512

enum {
    BINS = 48,
    /* How many pieces one search looks at. Enough to find a branch's own among those of all the others. */
    LOOKS = LAYOUT_MAX_CHAINS,
    CREDIT_PER_FREE = 8,
};

/* A free node's place on its chain. */
struct free_point {
    size_t chain, position;
    bool continued; /* it is not the last of its chain */
};

struct history {
    struct history *next; /* of the layout's */
    struct free_point own;
    unsigned count;
    struct free_point *points[]; /* by falling chain */
};

/* A range of addresses: an allocation's, a freed one, or the unused end of a segment. */
struct piece {
    struct list link;
    struct list bin_link; /* of a freed one */
    struct pile *pile;
    struct arena_segment *segment;
    char *start;
    size_t size;
    bool taken;
    const struct free_point *freed_at; /* NULL unless it is a freed one */
};

/* The pieces of one arena. */
struct pile {
    struct pile *next;
    struct arena *arena;    /* with a reference */
    struct list pieces;     /* by segment, and then by address */
    struct list bins[BINS]; /* by the highest bit of the size; the latest first */
    size_t credit;          /* further looks, for long rows; each free earns some, so the total cost stays linear */
};

struct layout {
    struct pile *piles;
    struct history *histories;
    size_t chains;
};

static void fill_in_points(struct ancestry *ancestry)
{
    if (!ancestry->only)
        return;
    ancestry->count = ancestry->only->count;
    memcpy((void *)ancestry->points, (const void *)ancestry->only->points, ancestry->count * sizeof(void *));
    ancestry->only = NULL;
}

/* Keeps the later point of each chain. */
static void merge_points(struct ancestry *ancestry, struct free_point *const *others, unsigned other_count)
{
    struct free_point *merged[LAYOUT_MAX_CHAINS];
    unsigned count = 0;
    fill_in_points(ancestry);
    for (unsigned i = 0, j = 0; count < LAYOUT_MAX_CHAINS && (i < ancestry->count || j < other_count);) {
        if (j == other_count || (i < ancestry->count && ancestry->points[i]->chain > others[j]->chain)) {
            merged[count++] = ancestry->points[i++];
        } else if (i == ancestry->count || ancestry->points[i]->chain < others[j]->chain) {
            merged[count++] = others[j++];
        } else {
            merged[count++] = ancestry->points[i]->position > others[j]->position ? ancestry->points[i] : others[j];
            i++;
            j++;
        }
    }
    memcpy((void *)ancestry->points, (void *)merged, count * sizeof(void *));
    ancestry->count = count;
}

void ancestry_add(struct ancestry *ancestry, const struct history *history)
{
    if (!ancestry->only && !ancestry->count)
        ancestry->only = history;
    else if (history && history != ancestry->only)
        merge_points(ancestry, history->points, history->count);
}

/* Whether the new node comes after that free node. The ancestry's points must be filled in. */
static bool follows(const struct ancestry *ancestry, const struct free_point *point)
{
    for (unsigned low = 0, high = ancestry->count; low < high;) {
        unsigned middle = (low + high) / 2;
        const struct free_point *known = ancestry->points[middle];
        if (known->chain == point->chain)
            return known->position >= point->position;
        if (known->chain > point->chain)
            low = middle + 1;
        else
            high = middle;
    }
    return false;
}

struct layout *layout_create(void)
{
    return calloc(1, sizeof(struct layout));
}

static struct piece *piece_at(struct list *link)
{
    return container_of(link, struct piece, link);
}

void layout_destroy(struct layout *layout)
{
    while (layout && layout->piles) {
        struct pile *pile = layout->piles;
        layout->piles = pile->next;
        list_for_each_safe(struct piece, piece, &pile->pieces, link)
            free(piece);
        arena_release(pile->arena);
        free(pile);
    }
    while (layout && layout->histories) {
        struct history *history = layout->histories;
        layout->histories = history->next;
        free(history);
    }
    free(layout);
}

static struct pile *pile_for(struct layout *layout, struct device *device, hb_agent_set users)
{
    struct pile *pile = layout->piles;
    while (pile && (pile->arena->device != device || pile->arena->sparse.users != users || pile->arena->lost))
        pile = pile->next;
    if (pile)
        return pile;

    pile = malloc(sizeof(*pile));
    struct arena *arena = pile ? arena_create(device, users) : NULL;
    if (!arena) {
        free(pile);
        return NULL;
    }
    pile->arena = arena;
    pile->credit = 0;
    list_init(&pile->pieces);
    for (int bin = 0; bin < BINS; bin++)
        list_init(&pile->bins[bin]);
    pile->next = layout->piles;
    layout->piles = pile;
    return pile;
}

static void put_in_bin(struct piece *piece)
{
    list_remove(&piece->bin_link);
    if (piece->freed_at)
        list_append(piece->pile->bins[highest_bit(piece->size)].next, &piece->bin_link);
}

static void remove_piece(struct piece *piece)
{
    list_remove(&piece->link);
    list_remove(&piece->bin_link);
    free(piece);
}

static bool is_available(const struct piece *piece, const struct ancestry *ancestry)
{
    return !piece->taken && (!piece->freed_at || follows(ancestry, piece->freed_at));
}

/* The piece before or after this one, at `link`, if it adjoins and the new node may use it. */
static struct piece *available_neighbour(const struct piece *piece, struct list *link, const struct ancestry *ancestry)
{
    bool adjoins = link != &piece->pile->pieces && piece_at(link)->segment == piece->segment;
    return adjoins && is_available(piece_at(link), ancestry) ? piece_at(link) : NULL;
}

static struct piece *find_one_piece(struct pile *pile, const struct ancestry *ancestry, size_t size)
{
    unsigned looks = LOOKS;
    for (int bin = highest_bit(size); bin < BINS; bin++) {
        for (struct list *link = pile->bins[bin].next; link != &pile->bins[bin] && looks; link = link->next, looks--) {
            struct piece *piece = container_of(link, struct piece, bin_link);
            if (piece->size >= size && is_available(piece, ancestry))
                return piece;
        }
    }
    return NULL;
}

/* The first of a row of available pieces around `piece` that is long enough, or NULL. Unused addresses come last. */
static struct piece *row_around(struct piece *piece, const struct ancestry *ancestry, size_t size, size_t *looks)
{
    struct piece *first = piece;
    struct piece *after = NULL;
    size_t total = piece->size;
    while ((after = available_neighbour(piece, piece->link.next, ancestry)) && after->freed_at && total < size &&
           *looks) {
        piece = after;
        total += piece->size;
        --*looks;
    }
    while (total < size && *looks && (piece = available_neighbour(first, first->link.previous, ancestry))) {
        first = piece;
        total += piece->size;
        --*looks;
    }
    return total + (after ? after->size : 0) >= size ? first : NULL;
}

/*
 * Finds several pieces side by side. They are not joined when they are freed, since that would hide the older one from
 * other branches.
 */
static struct piece *find_row(struct pile *pile, const struct ancestry *ancestry, size_t size)
{
    struct piece *first = NULL;
    size_t looks = pile->credit + LOOKS;
    for (int bin = highest_bit(size); bin >= 0 && !first; bin--) {
        const struct list *end = &pile->bins[bin];
        for (struct list *link = end->next; link != end && looks && !first; link = link->next) {
            struct piece *piece = container_of(link, struct piece, bin_link);
            looks--;
            first = is_available(piece, ancestry) ? row_around(piece, ancestry, size, &looks) : NULL;
        }
    }
    pile->credit = min_u64(pile->credit, looks);
    return first;
}

static struct piece *find_unused(struct pile *pile, size_t size)
{
    struct piece *last = list_empty(&pile->pieces) ? NULL : piece_at(pile->pieces.previous);
    if (last && !last->taken && !last->freed_at && last->size >= size)
        return last;

    struct piece *piece = malloc(sizeof(*piece));
    struct arena_segment *segment = piece ? arena_add_segment(pile->arena, size) : NULL;
    if (!segment) {
        free(piece);
        return NULL;
    }
    *piece = (struct piece){.pile = pile, .segment = segment, .start = segment->start, .size = segment->size};
    list_init(&piece->bin_link);
    list_append(&pile->pieces, &piece->link);
    return piece;
}

/* Cuts `taken`, which has its size set, from the front of the row that begins with `first`. */
static void take(struct piece *taken, struct piece *first)
{
    size_t left = taken->size;
    *taken = (struct piece){
        .pile = first->pile, .segment = first->segment, .start = first->start, .size = left, .taken = true};
    list_init(&taken->bin_link);
    list_append(&first->link, &taken->link);
    while (left) {
        struct piece *piece = first;
        size_t cut = min_u64(left, piece->size);
        first = piece_at(piece->link.next);
        left -= cut;
        piece->start += cut;
        piece->size -= cut;
        if (piece->size)
            put_in_bin(piece);
        else
            remove_piece(piece);
    }
}

struct piece *layout_allocate(struct layout *layout, struct ancestry *ancestry, struct device *device,
                              hb_agent_set users, struct arena_block *block)
{
    size_t size = align_up(block->range.size, ALIGNMENT);
    struct pile *pile = pile_for(layout, device, users);
    if (!pile)
        return NULL;
    fill_in_points(ancestry);
    struct piece *first = ancestry->count ? find_one_piece(pile, ancestry, size) : NULL;
    if (!first && ancestry->count)
        first = find_row(pile, ancestry, size);
    if (!first)
        first = find_unused(pile, size);

    struct piece *piece = first ? malloc(sizeof(*piece)) : NULL;
    if (piece)
        block->range.start = (uintptr_t)first->start;
    if (!piece || !arena_add_block(pile->arena, first->segment, block)) {
        free(piece);
        return NULL;
    }
    piece->size = size;
    take(piece, first);
    return piece;
}

/* Continues a chain whose last point the node follows, or else begins one. */
static void thread_point(struct layout *layout, struct ancestry *ancestry, struct free_point *point)
{
    unsigned i = 0;
    while (i < ancestry->count && ancestry->points[i]->continued)
        i++;
    if (i == ancestry->count) {
        *point = (struct free_point){.chain = layout->chains++};
        merge_points(ancestry, &point, 1);
        return;
    }
    ancestry->points[i]->continued = true;
    *point = (struct free_point){.chain = ancestry->points[i]->chain, .position = ancestry->points[i]->position + 1};
    ancestry->points[i] = point;
}

bool layout_add_node(struct layout *layout, struct ancestry *ancestry, struct piece *freed,
                     const struct history **history)
{
    *history = ancestry->only;
    if (!freed && !ancestry->count)
        return true;
    fill_in_points(ancestry);
    struct history *made = malloc(sizeof(*made) + (ancestry->count + 1) * sizeof(void *));
    if (!made)
        return false;
    if (freed) {
        thread_point(layout, ancestry, &made->own);
        freed->taken = false;
        freed->freed_at = &made->own;
        freed->pile->credit += CREDIT_PER_FREE;
        put_in_bin(freed);
    }
    made->count = ancestry->count;
    memcpy((void *)made->points, (void *)ancestry->points, made->count * sizeof(void *));
    made->next = layout->histories;
    layout->histories = made;
    *history = made;
    return true;
}
