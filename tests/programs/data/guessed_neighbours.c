// A variable that is on the device only because a pointer might have meant it is still another's own.
#include <stdio.h>
#include <stdlib.h>

enum { N = 8 };
struct ends { int *end; };
struct field { int *values, padding[4]; };

static int x[N], y[N], z[N];
static long first[8], second[8], third[8];

static void add_before(struct ends *ends)
{
    #pragma acc parallel loop present(ends[0:1])
    for (int i = 0; i < N; i++)
        ends->end[i - N] += 5;
}

/* In either order of the arrays, one end pointer is the start of the other's array. */
static void update_overwrites_stores(int *one, int *other)
{
    struct ends a = {one + N}, b = {other + N};
    #pragma acc data copy(a)
    #pragma acc data copy(b)
    {
        add_before(&b);
        for (int i = 0; i < N; i++) other[i] = 1;
        #pragma acc update device(b)
    }
    printf("%d\n", other[0]);
}

static void struct_in_a_neighbour(long *array, long *storage)
{
    struct field holder = {(int *)array}, *field = (struct field *)storage;
    #pragma acc data copy(holder)
    {
        x[0] = 0;
        field->values = x;
        #pragma acc serial
        field->values[0] = 3;
    }
    printf("%d\n", x[0]);
}

/* A pointer to bytes that another structure has as a struct. */
static void update_keeps_anothers_pointers(void)
{
    struct field field = {x};
    struct { struct field *field; } owner = {&field};
    struct { char *bytes; } view = {(char *)y};
    #pragma acc data copy(owner, view)
    {
        view.bytes = (char *)&field;
        #pragma acc update device(view)
        #pragma acc serial
        owner.field->values[0] = 4 + (view.bytes[sizeof field - 1] & 0);
    }
    printf("%d\n", x[0]);
}

static void after_a_last_element(int *one, int *other)
{
    struct field last = {one + N - 1}, next = {other};
    #pragma acc data copy(last)
    {
        other[0] = 1;
        #pragma acc serial
        next.values[0] += 5;
        printf("%d\n", other[0]);
    }
}

static void shared_with_its_own_copy(void)
{
    struct ends a = {y + N}, b = a;
    #pragma acc data copy(a, b)
    {
        add_before(&a);
        y[0] = 2;
        #pragma acc update device(a)
    }
    printf("%d\n", y[0]);
}

struct cell_of_many { int *values; };

/* No kernel indexes `one`, so the second struct's array is not the owner's. */
static void points_at_the_first(void)
{
    struct cell_of_many *many = malloc(2 * sizeof *many);
    int *second = calloc(1, sizeof *second);
    many[0].values = calloc(1, sizeof *second), many[1].values = second;
    struct { struct cell_of_many *one; } owner = {many};
    #pragma acc data copyin(owner)
    {
        #pragma acc serial
        owner.one->values[0] = 1;
        #pragma acc serial
        second[0] = 7;
        printf("%d\n", second[0]);
    }
}

/* The array is filled after its pool has come, by what only may be a row and equals its end. */
static void end_in_a_present_pool(void)
{
    static int pool[4 * N];
    int *words[] = {NULL, x, pool + N};
    struct { int **rows; } table = {words + 1};
    struct ends a = {pool + N};
    #pragma acc data copy(table)
    {
        pool[0] = 3;
        #pragma acc serial
        a.end[0 - N] += 5 + (table.rows[0][0] & 0);
    }
    printf("%d\n", pool[0]);
}

static void last_byte_of_a_shared_range(void)
{
    static char text[N];
    struct range { char *begin, *end; } a = {text, text + N}, b = a;
    #pragma acc data copy(a, b)
    {
        #pragma acc serial
        for (char *at = a.begin; at < a.end; at++) *at = 1;
        text[N - 1] = 2;
        #pragma acc update device(a)
    }
    printf("%d\n", text[N - 1]);
}

static void struct_around_a_view(void)
{
    struct model { int values[N], step; } *model = calloc(1, sizeof *model);
    struct field view = {model->values};
    #pragma acc data copy(view)
    for (model->step = 1; model->step <= 3; model->step++) {
        #pragma acc serial
        view.values[0] += model->step;
    }
    printf("%d\n", model->values[0]);
}

int main(void)
{
    update_overwrites_stores(x, y);
    update_overwrites_stores(z, y);
    struct_in_a_neighbour(second, first);
    struct_in_a_neighbour(second, third);
    update_keeps_anothers_pointers();
    after_a_last_element(x, y);
    after_a_last_element(z, y);
    shared_with_its_own_copy();
    points_at_the_first();
    end_in_a_present_pool();
    last_byte_of_a_shared_range();
    struct_around_a_view();
}
