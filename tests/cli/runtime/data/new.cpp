#include "check.h"

#include <new>
#include <vector>

struct alignas(128) Wide { int value; };
struct Holder { int *array; int *single; Wide *wide; };

int main()
{
    Holder holder = {new int[5], new (std::nothrow) int(2), new Wide[2]{{1}, {2}}};
    std::vector<int> vector(100, 1);
    int *data = vector.data();
    CHECK((size_t)holder.wide % 128 == 0);
#ifdef MANAGED
    CHECK(acc_deviceptr(holder.array) == holder.array && acc_deviceptr(data) == data);
    CHECK(acc_deviceptr(holder.wide) == holder.wide);
#endif
    #pragma acc serial copy(holder)
    data[99] = holder.array[4] = *holder.single + holder.wide[1].value;
    CHECK(holder.array[4] == 4 && vector[99] == 4);
    delete[] holder.array;
    delete holder.single;
    delete[] holder.wide;
    puts("ok");
}
