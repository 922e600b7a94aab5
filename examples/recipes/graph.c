/* A graph with cycles, shared nodes and names: each node goes once, however it is reached. */
#include "recipe.h"

#include <rootball.h>

struct town {
    const char *name;
    int nroads;
    struct town **roads;
};

static ROOTBALL_SHAPE(town_shape, struct town, t)
{
    ROOTBALL_STRING(t->name);
    ROOTBALL_ARRAY(t->roads, t->nroads);
    for (int i = 0; i < t->nroads; i++)
        ROOTBALL_OBJECT(t->roads[i], town_shape);
}

int main(void)
{
    struct town ash, birch, cedar;
    ash = (struct town){"Ash", 2, (struct town *[]){&birch, &cedar}};
    birch = (struct town){"Birch", 1, (struct town *[]){&cedar}};
    cedar = (struct town){"Cedar", 1, (struct town *[]){&ash}};

    rootball_device *device = rootball_open("openacc");
    struct town *start = rootball_copyin(device, &ash, 1, town_shape);
    EXPECT(start);
    char initial = 0;
#pragma acc parallel num_gangs(1) deviceptr(start) copyout(initial)
    {
        initial = start->roads[0]->roads[0]->name[0];
        start->roads[0]->roads[0] = start; /* a device address */
    }
    EXPECT(rootball_copyout(device, &ash) == ROOTBALL_OK);
    EXPECT(initial == 'C' && birch.roads[0] == &ash);
    return 0;
}
