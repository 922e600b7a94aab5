// sim must fault on the host's static data, as a GPU does, though nothing has a symbol.
// flags: -s
// modes: sim
struct series {
    double *values;
#pragma rootball exclude(values)
};
double *hidden_values(void);

int main(void)
{
    struct series s = {hidden_values()};
    #pragma acc serial copy(s)
    s.values[0] = 1;
}
