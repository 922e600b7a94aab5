// One of two structures is deleted. The other keeps its data, and the results in it.
#include <stdio.h>
#include <stdlib.h>

enum { N = 16 };
struct field {
    double *v;
};
struct model {
    struct field *field;
};
struct result {
    double *values; // no kernel uses it
};

static struct field *new_field(void)
{
    struct field *field = malloc(sizeof *field);
    field->v = calloc(N, sizeof(double));
    return field;
}

static void step(struct model *model)
{
#pragma acc parallel loop present(model[0:1])
    for (int i = 0; i < N; i++)
        model->field->v[i] += 1;
}

static void part_deleted_first(void)
{
    struct model model = {new_field()};
#pragma acc enter data copyin(model)
#pragma acc enter data copyin(model.field[0:1])
    step(&model);
#pragma acc exit data delete(model.field[0:1])
#pragma acc exit data copyout(model)
    printf("%g\n", model.field->v[3]);
}

static void sharer_enters_last(void)
{
    struct model model = {new_field()};
#pragma acc enter data copyin(model)
    step(&model);
    struct result result = {model.field->v};
#pragma acc enter data copyin(result)
#pragma acc exit data delete(model)
#pragma acc exit data copyout(result)
    printf("%g\n", result.values[3]);
}

static void third_outlasts_both(void)
{
    struct field *field = new_field();
    struct model first = {field}, last = {field};
#pragma acc enter data copyin(first)
    step(&first);
#pragma acc enter data copyin(field[0:1])
#pragma acc enter data copyin(last)
#pragma acc exit data copyout(field[0:1])
#pragma acc exit data copyout(first)
    step(&last);
#pragma acc exit data copyout(last)
    printf("%g\n", field->v[3]);
}

int main(void)
{
    part_deleted_first();
    sharer_enters_last();
    third_outlasts_both();
}
