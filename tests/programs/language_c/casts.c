/* Casts in device code to a larger struct: a base as the first member, a void * payload, and a
 * list whose head the kernel gets as a base pointer. */
#include <stdio.h>
#include <stdlib.h>

enum kind { CIRCLE, POLYGON, GROUP };
struct shape { enum kind kind; struct shape *next; };
struct circle { struct shape base; double radius; };
struct polygon { struct shape base; int n; double *sides; };
struct group { struct polygon outline; double **weights; };

struct spring { double *stiffness; };
struct force { void *parameters, *scratch; };

static double perimeter(const struct shape *s)
{
    if (s->kind == CIRCLE)
        return 6 * ((const struct circle *)s)->radius;
    const struct polygon *p = (const void *)s;
    double sum = 0;
    for (int i = 0; i < p->n; i++)
        sum += p->sides[i];
    return s->kind == GROUP ? sum * ((const struct group *)s)->weights[0][1] : sum;
}

static double pull(const void *parameters)
{
    const struct spring *s = parameters;
    return s[1].stiffness[0];
}

static double *two(double a, double b)
{
    double *p = malloc(2 * sizeof *p);
    p[0] = a, p[1] = b;
    return p;
}

int main(void)
{
    struct circle *circle = malloc(sizeof *circle);
    struct polygon local = {{POLYGON, &circle->base}, 2, two(1, 2)};
    struct group *group = malloc(sizeof *group);
    double *rows[1] = {two(0, 10)}, each[3], total = 0;
    *circle = (struct circle){{CIRCLE, NULL}, 0.5};
    *group = (struct group){{{GROUP, &local.base}, 2, two(3, 4)}, rows};
    struct shape *head = &group->outline.base, *table[3] = {&circle->base, &local.base, head};

#pragma acc parallel loop copyin(table) copyout(each)
    for (int i = 0; i < 3; i++)
        each[i] = perimeter(table[i]);
#pragma acc serial copy(total)
    for (struct shape *s = head; s; s = s->next) {
        total += perimeter(s);
        if (s->kind == POLYGON)
            ((struct polygon *)s)->sides[0] = 7;
    }
    printf("%g %g %g %g %g\n", each[0], each[1], each[2], total, local.sides[0]);

    struct spring *springs = calloc(2, sizeof *springs);
    springs[1].stiffness = two(5, 6);
    struct force force = {springs, two(1, 1)};
    void *context = springs;
#pragma acc serial copyin(force) copyout(total)
    total = pull(force.parameters) + ((double *)force.scratch)[1];
#pragma acc serial copy(total)
    total += ((struct spring *)context)[1].stiffness[1];
    printf("%g\n", total);
}
