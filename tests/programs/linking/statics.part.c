extern int shift;
static int scale;
#pragma acc declare create(scale)

void set_other(int value)
{
    scale = value;
#pragma acc update device(scale)
}

#pragma acc routine seq
int other(int i) { return scale * i + shift; }
