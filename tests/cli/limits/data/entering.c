/* Enters data on which another file casts. */
struct shape {
    int kind;
};

struct scene {
    struct shape *first;
};

void enter_scene(struct scene *scene)
{
#pragma acc enter data copyin(scene[0 : 1])
}
