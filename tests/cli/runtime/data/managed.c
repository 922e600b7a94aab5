#include "check.h"

#include <stdint.h>

struct node { uintptr_t next; union { int *one_based; long number; } u; };
struct root { int n; int *heap; int *global; };
#pragma rootball shape(struct root: heap[0:n])

static int global[3] = {1, 2, 3};

static int is_managed(void *p)
{
    return acc_deviceptr(p) == p;
}

/* What no inference can follow: pointers in integers and unions, and pointers before their block. */
static void pointer_tricks(void)
{
    struct node *list = NULL;
    int sum = 0;
    for (int i = 0; i < 100; i++) {
        struct node *node = malloc(sizeof *node);
        *node = (struct node){(uintptr_t)list, {counting(3, i) - 1}};
        list = node;
    }
    #pragma acc serial copy(sum) present(list[0:1])
    for (struct node *node = list; node; node = (struct node *)node->next)
        sum += node->u.one_based[3]++;
    CHECK(sum == 4950 + 200 && list->u.one_based[3] == 102);
}

static void stack_and_globals(void)
{
    struct root root = {4, counting(4, 0), global};
    int *heap = root.heap;
    #pragma acc data copy(root)
    {
        #pragma acc serial
        root.heap[3] += root.global[2]++;
        CHECK(is_managed(heap) && heap[3] == 6);
        CHECK(acc_get_device_type() == acc_device_host || global[2] == 3);
    }
    CHECK(global[2] == 4 && root.heap == heap);
}

static void every_size(void)
{
    for (size_t n = 1; n < 12 << 20; n = 3 * n + 1) {
        int *p = realloc(counting(1, 7), n * sizeof *p), *zeros = calloc(n, sizeof *p);
        void *aligned = aligned_alloc(4096, n);
        CHECK(is_managed(p) && is_managed(aligned) && (uintptr_t)aligned % 4096 == 0);
        #pragma acc parallel loop copyin(zeros[0:n]) copy(p[0:n])
        for (size_t i = 1; i < n; i++)
            p[i] = zeros[i]++ + 7;
        #pragma acc update self(zeros[0:n])
        CHECK(p[0] == 7 && p[n - 1] == 7);
        free(p), free(zeros), free(aligned);
    }
}

static int *until_exit;

static void use_at_exit(void)
{
    puts(until_exit[1] == 2 ? "ok" : "the heap changed at exit");
    free(until_exit);
}

int main(int argc, char **argv)
{
    if (argc > 1) {
        void *fits = malloc(20 << 20), *too_much = malloc(100 << 20);
        return !(is_managed(fits) && too_much && !is_managed(too_much));
    }
    atexit(use_at_exit);
    until_exit = counting(2, 1);
    pointer_tricks();
    stack_and_globals();
    every_size();
    acc_shutdown(acc_get_device_type());
}
