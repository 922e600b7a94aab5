#include "check.h"

#include <unistd.h>

extern void register_unit(const unsigned *unit) __asm__("rootball_acc_register");

int main(int argc, char **argv)
{
    int *heights = counting(10, 0), length = argc - 5;
    const char *mistake = argv[1];
    if (!strcmp(mistake, "absent")) {
        #pragma acc serial present(heights[0:10]) /* absent */
        heights[0] = 1;
    } else if (!strcmp(mistake, "partial")) {
        #pragma acc enter data copyin(heights[0:5]) /* first half */
        #pragma acc enter data copyin(heights[2:8]) /* partial */
    } else if (!strcmp(mistake, "default")) {
        #pragma acc serial default(present) /* default */
        heights[0] = 1;
    } else if (!strcmp(mistake, "routine")) {
        acc_update_self(heights, 40); /* routine */
    } else if (!strcmp(mistake, "use_device")) {
        #pragma acc host_data use_device(heights) /* use_device */
        printf("%p\n", (void *)heights);
    } else if (!strcmp(mistake, "negative")) {
        #pragma acc enter data copyin(heights[0:length]) /* negative */
    } else if (!strcmp(mistake, "unknown")) {
        int *mapped = sbrk(4096);
        #pragma acc serial /* unknown */
        mapped[0] = 1;
        return 1;
    } else if (!strcmp(mistake, "remap")) {
        acc_copyin(heights, 40);
        acc_map_data(heights, acc_malloc(40), 40); /* remap */
    } else if (!strcmp(mistake, "free_copy")) {
        acc_free(acc_copyin(heights, 40));
    } else if (!strncmp(mistake, "null", 4)) {
        struct { int count, *index; } *none = argc > 9 ? calloc(1, 16) : NULL;
        #pragma acc update self(none->count) if(mistake[5] == 'm') /* null member */
        #pragma acc enter data copyin(none->index[0:4]) if(mistake[5] == 's') /* null section */
        #pragma acc enter data copyin(heights[0:none ? none->count : 1])
        #pragma acc update self(heights[0:none->count]) /* null bound */
    } else if (!strcmp(mistake, "abi")) {
        register_unit(&(unsigned){9999});
    } else if (!strcmp(mistake, "twice")) {
        free(counting(10, 0));
        free(heights);
        free(heights);
    }
    return 0;
}
