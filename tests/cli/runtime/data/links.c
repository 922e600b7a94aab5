/* A link variable comes and goes, on sim. */
#include "check.h"

#include <string.h>

static int linked[4] = {7};
#pragma acc declare link(linked)

static void queued_kernels_keep_their_link(void)
{
    int seen[2] = {0};
    #pragma acc data copy(seen)
    {
        #pragma acc serial present(seen) copyin(linked) async(1)
        seen[0] = linked[0]++;
        #pragma acc serial present(seen) async(1)
        seen[1] = 1;
        #pragma acc wait
    }
    CHECK(seen[0] == 7 && seen[1] == 1 && linked[0] == 7);
}

/* The last kernel looks at the host's variable, as another thread might while it runs. Only the
 * host's own libc gets that past sim. */
static void an_absent_variable_is_left_alone(void)
{
    int seen = 0, *on_host = linked;
    #pragma acc serial copyin(linked)
    linked[0]++;
    for (size_t size = 8; size <= 64; size += 8)
        acc_create(malloc(size), size); /* one of these gets its memory */
    #pragma acc serial copy(seen) deviceptr(on_host)
    seen = (int)strspn((const char *)on_host, "\7\t");
    CHECK(seen == 1);
}

int main(void)
{
    queued_kernels_keep_their_link();
    an_absent_variable_is_left_alone();
    puts("ok");
}
