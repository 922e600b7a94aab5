// What main leaves on the device is live data, though its locals and containers then go.
#include <vector>

int main()
{
    double local[4] = {1, 2, 3, 4};
    std::vector<double> v(8);
    double *p = v.data();
    #pragma acc enter data copyin(local, p[0:8])
    #pragma acc parallel loop present(local, p[0:8])
    for (int i = 0; i < 8; i++)
        p[i] = local[i % 4];
}
#if 0
SCENARIO(whole_program)
#endif
