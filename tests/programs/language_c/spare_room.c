/* Structs that end in data[1] and are allocated with more, and an array of such that are not. */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

struct message { double *scale; long n; uintptr_t data[1]; };
struct table { int n; double *rows[1]; };
struct point { double *weight; double x[1]; };
struct all { struct message *message; struct table *table; struct point *points; };

static double *one(double value)
{
    double *p = (double *)malloc(sizeof *p);
    *p = value;
    return p;
}

static struct message *new_message(uintptr_t number)
{
    struct message *message = (struct message *)malloc(sizeof *message + 5 * sizeof number);
    message->scale = one(1);
    for (int i = 0; i < 6; i++) message->data[i] = number;
    return message;
}

int main(void)
{
    uintptr_t number = (uintptr_t)one(0);
    struct message *alone = new_message(number);
    struct all all = {new_message(number), (struct table *)malloc(sizeof *all.table + 5 * 8),
                      (struct point *)malloc(6 * sizeof *all.points)};
    for (int i = 0; i < 6; i++) all.table->rows[i] = one(i), all.points[i].weight = one(10);
    double same = 0, sum = 0;
#pragma acc parallel loop reduction(+:same, sum)
    for (int i = 0; i < 6; i++) {
        same += *alone->scale * (alone->data[i] == number);
        same += *all.message->scale * (all.message->data[i] == number);
        sum += *all.table->rows[i] + *all.points[i].weight;
    }
    printf("%g %g\n", same, sum);
    return 0;
}
