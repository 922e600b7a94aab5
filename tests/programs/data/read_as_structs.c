// Inference reads more as structs than the program has there. That must change no result.
#include <stdio.h>
#include <stdlib.h>

struct slot { int *value; };
struct view { int n, use_old; struct slot *slots, *old; int *one; };

static int *number(int value)
{
    int *p = malloc(sizeof *p);
    *p = value;
    return p;
}

static int sum_of(struct view *view)
{
    int sum = 0;
    #pragma acc parallel loop copyin(view[0:1]) reduction(+:sum)
    for (int i = 0; i < view->n; i++)
        sum += *(view->use_old ? view->old : view->slots)[i].value + (view->one ? *view->one : 0);
    return sum;
}

// The slots are embedded in a struct, before a pointer to data that the host goes on changing.
static void embedded(void)
{
    struct shelf { struct slot slots[2]; int *bystander; } *shelf = malloc(sizeof *shelf);
    *shelf = (struct shelf){{{number(1)}, {number(2)}}, number(3)};
    struct view view = {2, 0, shelf->slots};
    int *bystander = shelf->bystander;
    #pragma acc data copy(view)
    {
        *bystander = 30;
        #pragma acc serial
        *bystander += 1;
        printf("%d %d\n", sum_of(&view), *bystander);
    }
}

// A dangling pointer leads to a block that now holds numbers, which the host goes on changing.
static void dangling(void)
{
    struct slot slots[] = {{number(5)}};
    struct view view = {1, 0, slots, malloc(2 * sizeof(struct slot))};
    free(view.old);
    long *ids = malloc(2 * sizeof *ids), sum = 0;
    ids[0] = ids[1] = 0;
    #pragma acc data copy(view)
    {
        ids[0] = ids[1] = 5000000;
        #pragma acc serial copy(sum)
        sum = ids[0] + ids[1];
        printf("%d %ld\n", sum_of(&view), sum);
    }
}

// Another member points at a number inside one of the structs, which share their block.
static void pointed_into(void)
{
    struct item { int weight; int *value; };
    struct { struct item *items; int *chosen; } s;
    char *pool = calloc(1, 1000);
    s.items = (struct item *)(pool + 8);
    for (int i = 0; i < 6; i++)
        s.items[i] = (struct item){i, number(10)};
    s.chosen = &s.items[3].weight;
    int sum = 0;
    #pragma acc parallel loop reduction(+:sum)
    for (int i = 0; i < 6; i++)
        sum += *s.items[i].value + s.chosen[0];
    printf("%d\n", sum);
}

int main(void)
{
    embedded();
    dangling();
    pointed_into();
    return 0;
}
