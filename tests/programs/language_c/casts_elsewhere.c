/* Casts that the pointer's own file does not show, or that start from bytes: container_of, items
 * after a header, a helper in another file, a table behind a void *, and a clause on only a base. */
#include "casts_elsewhere.h"

#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>

#define container_of(pointer, type, member)                                                        \
    ({                                                                                             \
        void *__member = (void *)(pointer);                                                        \
        (type *)(__member - offsetof(type, member));                                               \
    })

struct link { struct link *next; };
struct job { double *cost; struct link link; };
struct queue { long count; struct link head; };
struct hooked { double *values; int hook; };
struct header { long count; };
struct item { double *values; };
struct holder { int *hook; struct header *header; char *bytes; void *rows; };

static double *two(double a, double b)
{
    double *p = malloc(2 * sizeof *p);
    p[0] = a, p[1] = b;
    return p;
}

static void intrusive_list(void)
{
    struct queue queue = {0, {&queue.head}};
    struct job *pool = calloc(2, sizeof *pool), local, *jobs[] = {pool, pool + 1, &local};
    double total = 0;
    for (int i = 0; i < 3; i++) {
        *jobs[i] = (struct job){two(i + 1, 0), {queue.head.next}};
        queue.head.next = &jobs[i]->link;
    }
#pragma acc serial copy(queue, total)
    for (struct link *at = queue.head.next; at != &queue.head; at = at->next) {
        total += container_of(at, struct job, link)->cost[0];
        ((struct job *)((char *)at - offsetof(struct job, link)))->cost[1] = total;
    }
    printf("%g %g %g\n", total, pool[1].cost[1], local.cost[1]);
}

static void from_bytes(void)
{
    struct hooked *hooked = malloc(sizeof *hooked);
    struct header *header = malloc(sizeof *header + 2 * sizeof(struct item));
    struct item *after = (struct item *)(header + 1), *items = malloc(2 * sizeof *items);
    double **rows = malloc(2 * sizeof *rows), got[4];
    hooked->values = two(1, 2);
    for (int i = 0; i < 2; i++)
        after[i].values = two(3, 4), items[i].values = two(5, 6), rows[i] = two(7, 8);
    struct holder s = {&hooked->hook, header, (char *)items, rows};
#pragma acc serial copyin(s) copyout(got)
    {
        got[0] = ((struct hooked *)((char *)s.hook - offsetof(struct hooked, hook)))->values[1];
        got[1] = ((struct item *)(s.header + 1))[1].values[1];
        got[2] = ((struct item *)s.bytes)[1].values[1];
        got[3] = ((double **)s.rows)[1][1];
    }
    printf("%g %g %g %g\n", got[0], got[1], got[2], got[3]);
}

static void helper_casts(void)
{
    struct shape *shape = make_polygon(two(3, 4));
    double got[3];
#pragma acc serial copyout(got[0:1])
    got[0] = perimeter(shape);
#pragma acc serial copyin(shape[0:1]) copyout(got[1:1])
    got[1] = perimeter(shape);
#pragma acc enter data copyin(shape[0:1])
#pragma acc serial present(shape) copyout(got[2:1])
    got[2] = perimeter(shape);
#pragma acc exit data delete(shape[0:1])
    printf("%g %g %g\n", got[0], got[1], got[2]);
}

struct function { double (*call)(void *context); void *context; };

static double read_item(void *context)
{
    struct item *item = context;
    return item->values[1];
}

static void hidden_calls(void)
{
    struct item item = {two(1, 2)};
    struct function function = {read_item, &item};
    struct shape *star = make_star(two(4, 5));
    double got[2];
#pragma acc serial copyout(got)
    got[0] = function.call(function.context), got[1] = corners(star);
    printf("%g %g\n", got[0], got[1]);
}

int main(void)
{
    intrusive_list();
    from_bytes();
    helper_casts();
    hidden_calls();
}
