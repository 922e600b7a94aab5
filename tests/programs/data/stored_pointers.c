// Kernels store pointers to data that enters with no clause, and so for that kernel alone, or that
// leaves just before they do.
#include <stdio.h>
#include <stdlib.h>

struct cell { double density; double *table; };
struct particle { struct cell *cell; double *weight; };
struct swarm { struct particle *particles; };

static void place(struct particle *particle, struct cell *cell) { particle->cell = cell; }

static double constants[2];

static void weigh(struct particle *particle) { particle->weight = constants + 1; }

static void other_targets(void)
{
    struct cell cells[2] = {{0}};
    struct particle first = {0}, second = {0};
    double *values = calloc(2, sizeof *values), *best = NULL;
#pragma acc data copy(first) copyin(cells)
    {
#pragma acc serial
        first.cell = &cells[1];
    }
    struct swarm swarm = {calloc(1, sizeof first)};
    cells[0].table = values;
#pragma acc serial copy(swarm, cells)
    swarm.particles->weight = cells[0].table + 1;
    printf("%d ", swarm.particles->weight == values + 1);
#pragma acc serial copy(second)
    weigh(&second);
#pragma acc serial copy(best)
    best = values + 1;
    printf("%d %d %d\n", first.cell == &cells[1], second.weight == constants + 1, best == values + 1);
}

/* The clause in enter_by_hand makes `values` a member that is left to the program. */
struct field { long *values; };
struct fields { long *pool; struct field each[2]; };

void enter_by_hand(struct field *field)
{
#pragma acc enter data copyin(field->values[0:4])
}

static void members_that_are_left_alone(void)
{
    struct field from = {calloc(4, sizeof(long))}, to = {0};
#pragma acc data copy(from, to)
#pragma acc serial
    to.values = from.values, to.values[0] = 1;
    printf("%d\n", to.values == from.values);

    struct fields all = {calloc(16, sizeof(long))};
    struct field *second = &all.each[1];
#pragma acc data copy(all)
    {
#pragma acc serial
        all.pool[0]++;
        second->values = all.pool + 8;
        second->values[0] = 7;
#pragma acc update device(second[0:1])
#pragma acc update self(second->values[0:4])
        to.values = all.pool + 12;
        to.values[0] = 8;
#pragma acc data copyin(to)
        {
#pragma acc update self(to.values[0:4])
        }
    }
    printf("%ld %ld\n", second->values[0], to.values[0]);
}

struct node { struct node *next; int value; };
struct list { struct node *head; };

static struct node *new_node(int value, struct node *next)
{
    struct node *node = malloc(sizeof *node);
    *node = (struct node){next, value};
    return node;
}

void enter_next_by_hand(struct node *node)
{
#pragma acc enter data copyin(node->next[0:1])
}

static void between_structures(void)
{
    struct list a = {new_node(1, new_node(2, NULL))}, b = {NULL};
#pragma acc enter data copyin(a, b)
#pragma acc serial
    b.head = a.head, a.head = b.head->next, b.head->next = NULL, b.head->value = 5;
#pragma acc update self(b)
    printf("%d ", b.head->value);
#pragma acc exit data copyout(a)
    b.head = new_node(3, new_node(4, b.head));
#pragma acc serial
    for (struct node *node = b.head; node; node = node->next) node->value += 10;
#pragma acc exit data copyout(b)
    printf("%d %d ", a.head->value, b.head->next->next->value);

#pragma acc enter data copyin(a, b)
#pragma acc serial
    a.head = b.head->next, a.head->value = 7;
#pragma acc exit data copyout(a)
    printf("%d\n", a.head->value);
#pragma acc exit data delete(b)
}

int main(void)
{
    struct cell *cells = calloc(4, sizeof *cells);
    for (int i = 0; i < 4; i++) cells[i].density = i, cells[i].table = calloc(1, 8), cells[i].table[0] = 10 * i;
    double weights[4] = {1, 2, 3, 4}, other[4] = {0}, sum = 0;
    struct particle named[4] = {{0}}, *unnamed = calloc(4, sizeof *unnamed);
    struct swarm swarm = {calloc(4, sizeof *unnamed)};

#pragma acc parallel loop copy(named)
    for (int i = 0; i < 4; i++) named[i].weight = &weights[i], place(&unnamed[i], cells + i);
    printf("%d %d\n", named[2].weight == &weights[2], unnamed[3].cell == &cells[3]);

#pragma acc data copy(swarm)
    {
#pragma acc parallel loop
        for (int i = 0; i < 4; i++) swarm.particles[i] = (struct particle){&cells[3 - i], &weights[i]};
#pragma acc parallel loop reduction(+:sum)
        for (int i = 0; i < 4; i++) {
            const struct particle *each = &swarm.particles[i];
            sum += each->cell->table[0] * *each->weight + other[i];
            each->cell->density += 100;
        }
    }
    printf("%g %d %g\n", sum, swarm.particles[0].cell == &cells[3], cells[1].density);
    other_targets();
    members_that_are_left_alone();
    between_structures();
    return 0;
}
