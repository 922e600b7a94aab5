/* Built by plain GCC. */
#include "check.h"

struct bag { int n; int *v; };

static int offset[1];
#pragma acc declare create(offset)

void plain_enter(int *p, int n)
{
    #pragma acc enter data copyin(p[0:n])
}

void plain_exit(int *p, int n)
{
    #pragma acc exit data copyout(p[0:n]) finalize
}

void plain_add(int *p, int n, int amount)
{
    offset[0] = amount;
    acc_update_device(offset, sizeof offset);
    #pragma acc data present(p[0:n])
    #pragma acc parallel loop async(1)
    for (int i = 0; i < n; i++)
        p[i] += offset[0];
    #pragma acc wait
}

int plain_sum(struct bag *bag)
{
    int sum = 0;
    #pragma acc parallel loop present(bag[0:1]) reduction(+:sum)
    for (int i = 0; i < bag->n; i++)
        sum += bag->v[i];
    return sum;
}

void plain_members(struct bag bag)
{
    #pragma acc parallel loop copy(bag.n, bag.v[1:2])
    for (int i = 1; i < bag.n; i++)
        bag.v[i] = -i;
}

int *plain_address(int *p, int n)
{
    int *address;
    #pragma acc update self(p[0:n]) if_present
    #pragma acc host_data use_device(p) if_present
    address = p;
    return address;
}

int plain_declare(void)
{
    int scratch[2] = {3, 4}, product = 0;
    #pragma acc declare copyin(scratch)
    scratch[0] = 0;
    #pragma acc serial copy(product) present(scratch)
    product = scratch[0] * scratch[1];
    return product;
}
