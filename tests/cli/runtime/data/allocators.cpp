// Blocks from every allocation function reach the device, whichever allocator is underneath.
#include "check.h"

#include <cstdlib>
#include <malloc.h>
#include <vector>

struct range { int *begin, *end; };
struct counted { int value = 0; ~counted() { value = -1; } };

int main()
{
    std::vector<range> ranges;
    std::vector<int *> singles;
    for (int n = 1; n < 70; n++) {
        for (void *block : {(void *)new int[n], malloc(4 * n), calloc(n, 4), realloc(malloc(3), 4 * n),
                            aligned_alloc(64, 64 * n), pvalloc(4 * n)})
            ranges.push_back({(int *)block, (int *)block + n});
        singles.push_back(new int(0));
        singles.push_back(new int(0));
        delete[] new counted[n];
    }
    range *all = ranges.data();
    struct { int **each; } single = {singles.data()};
    const int count = ranges.size(), single_count = singles.size();
    for (int round = 1; round <= 2; round++) {
        #pragma acc data copy(all[0:count], single) if (round == 1)
        #pragma acc serial copyin(all[0:count], single)
        {
            for (int i = 0; i < count; i++) all[i].end[-1] = round * (all[i].end - all[i].begin);
            for (int i = 0; i < single_count; i++) *single.each[i] = round;
        }
    }
    // The second round's results stay on the device.
    for (range r : ranges) CHECK(r.end[-1] == r.end - r.begin);
    for (int *one : singles) {
        CHECK(*one == 1);
        delete one;
    }
    puts("ok");
}
