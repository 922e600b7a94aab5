// With PLUGIN, a wrapped library. Without it, the plain program that fills a vector and then loads it.
#include <dlfcn.h>
#include <vector>

typedef std::vector<std::vector<int>> rows;

#ifdef PLUGIN
extern "C" void twice(rows &all)
{
#pragma acc parallel loop
    for (int i = 0; i < 2; i++) all[i][1] *= 2;
}
#else
int main(int, char **argv)
{
    rows all{{1, 2}, {3, 4}};
    ((void (*)(rows &))dlsym(dlopen(argv[1], RTLD_NOW), "twice"))(all);
    return all[1][1] == 8 ? __builtin_puts("ok") < 0 : 1;
}
#endif
