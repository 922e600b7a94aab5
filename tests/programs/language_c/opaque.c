// The clause sees only a handle. The struct behind it is defined in the other file.
#include <stdio.h>

struct engine;
struct car { int wheels; struct engine *engine; };
struct engine *new_engine(int cylinders);
void run(struct car *car);
long work(const struct engine *engine);

int main(void)
{
    struct car car = {4, new_engine(6)};
#pragma acc data copy(car)
    {
        run(&car);
        run(&car);
    }
    printf("%ld\n", work(car.engine));
    return 0;
}
