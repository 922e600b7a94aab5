#include "check.h"

#include <rootball.h>

struct bag { int n; int *v; };

void plain_enter(int *p, int n), plain_exit(int *p, int n), plain_add(int *p, int n, int amount);
void plain_members(struct bag bag);
int plain_sum(struct bag *bag), *plain_address(int *p, int n), plain_declare(void);

static ROOTBALL_SHAPE(bag_shape, struct bag, bag)
{
    ROOTBALL_ARRAY(bag->v, bag->n);
}

static void twice(struct bag *bag)
{
    #pragma acc parallel loop present(bag[0:1])
    for (int i = 0; i < bag->n; i++)
        bag->v[i] *= 2;
}

int main(void)
{
    int *p = counting(3, 1);
    struct bag bag = {3, p};
    CHECK(plain_address(p, 3) == p);
    plain_enter(p, 3);
    #pragma acc data copyin(bag)
    {
        twice(&bag);
        plain_add(p, 3, 10);
        CHECK(plain_sum(&bag) == 42 && p[0] == 1);
    }
    CHECK(plain_address(p, 3) == acc_deviceptr(p) && p[0] == 12);
    plain_exit(p, 3);
    CHECK(p[2] == 16 && !acc_is_present(p, 4));

    plain_members(bag);
    CHECK(p[0] == 12 && p[2] == -2 && plain_declare() == 12);

    CHECK(rootball_copyin(ROOTBALL_DEFAULT, &bag, 1, bag_shape) == acc_deviceptr(&bag));
    twice(&bag);
    CHECK(plain_sum(&bag) == 18 && p[0] == 12);
    CHECK(rootball_copyout(ROOTBALL_DEFAULT, &bag) == ROOTBALL_OK && p[0] == 24);
    puts("ok");
}
