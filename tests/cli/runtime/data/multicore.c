#include "check.h"

int main(void)
{
    acc_init(acc_device_nvidia);
    acc_set_device_num(0, acc_device_nvidia);
    int *p = counting(8, 0), *scratch = acc_malloc(32);
    CHECK(acc_get_device_type() == acc_device_host && acc_get_num_devices(acc_device_nvidia) == 1);
    CHECK(acc_copyin(p, 32) == p && acc_is_present(p, 32) && acc_deviceptr(p) == p);
    #pragma acc parallel loop present(p[0:8]) deviceptr(scratch) async(1)
    for (int i = 0; i < 8; i++)
        scratch[i] = 2 * p[i];
    acc_wait(1);
    acc_memcpy_from_device(p, scratch, 32);
    acc_copyout(p, 32);
    CHECK(p[7] == 14);
    acc_free(scratch);
    acc_shutdown(acc_device_nvidia);
    puts("ok");
}
