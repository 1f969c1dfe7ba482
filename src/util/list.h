/* An intrusive circular list. A head and a link are the same thing. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

struct list {
    struct list *next, *previous;
};

#define LIST_INITIALIZER(head) {&(head), &(head)}
#define list_for_each(link, head) for (struct list * (link) = (head)->next; (link) != (head); (link) = (link)->next)

static inline void list_init(struct list *head)
{
    head->next = head->previous = head;
}

static inline bool list_empty(const struct list *head)
{
    return head->next == head;
}

static inline void list_append(struct list *head, struct list *link)
{
    link->next = head;
    link->previous = head->previous;
    head->previous->next = link;
    head->previous = link;
}

static inline void list_remove(struct list *link)
{
    link->previous->next = link->next;
    link->next->previous = link->previous;
    list_init(link);
}

static inline void list_move(struct list *head, struct list *link)
{
    list_remove(link);
    list_append(head, link);
}

/* The object that has the link after `link` at `offset`, or NULL at the end of the list. */
static inline void *list_item_after(const struct list *link, const struct list *head, size_t offset)
{
    return link->next == head ? NULL : (char *)link->next - offset;
}

/* These visit each `type *item` whose `member` is in the list. The second lets its body remove or free the item. */
#define list_for_each_item(type, item, head, member)                                                                   \
    for (type *item = list_item_after(head, head, offsetof(type, member)); item;                                       \
         item = list_item_after(&item->member, head, offsetof(type, member)))
#define list_for_each_safe(type, item, head, member)                                                                   \
    for (type *item = list_item_after(head, head, offsetof(type, member)), *item##_next = NULL;                        \
         item && (item##_next = list_item_after(&item->member, head, offsetof(type, member)), true);                   \
         item = item##_next)
