/* An intrusive circular list. A head and a link are the same thing. */
#pragma once

#include <stdbool.h>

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
