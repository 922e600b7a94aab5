/* A clause names what a member leads to, but through a local. The kernel calls another file. */
struct part {
    int *values;
};

struct whole {
    struct part *parts;
};

#pragma acc routine seq
extern "C" int first_of(const void *values);

int main()
{
    struct whole *whole = new struct whole;
    struct part *part = whole->parts = new struct part;
    part->values = new int[4]();
#pragma acc parallel loop copy(whole [0:1], part [0:1])
    for (int i = 1; i < 4; i++)
        part->values[i] = first_of(whole->parts->values) + 1;
    return part->values[3] != 1;
}
