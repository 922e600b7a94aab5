/* Every macro of rootball.h, in code that is C, C++ and CUDA alike. With MISUSE defined as a
 * statement, that statement stands in a shape, and must not compile. */
#include "rootball.h"

#ifdef __cplusplus
#include <memory>
#include <vector>
#endif

struct part {
    double *values;
};

struct other {
    int number;
};

struct whole {
    int n;
    unsigned long length;
    char title[16];
    char *name;
    const char *label;
    void *blob;
    const void *fixed;
    float *__restrict fast;
    double *const anchored;
    const int **table;
    float (*points)[3];
    struct part embedded, *parts;
    struct whole *next;
#ifdef __cplusplus
    std::vector<int> numbers;
    std::vector<std::vector<int>> nested;
    std::vector<part> list;
    std::unique_ptr<part> owned;
#endif
};

static ROOTBALL_SHAPE(part_shape, struct part, p)
{
    ROOTBALL_ARRAY(p->values, 3);
}

ROOTBALL_SHAPE(other_shape, struct other, o);
ROOTBALL_SHAPE(whole_shape, struct whole, w);

ROOTBALL_SHAPE(whole_shape, struct whole, w)
{
    ROOTBALL_STRING(w->name);
    ROOTBALL_STRING(w->label);
    ROOTBALL_BYTES(w->blob, w->length);
    ROOTBALL_BYTES(w->fixed, 4);
    ROOTBALL_ARRAY(w->fast, w->n);
    ROOTBALL_ARRAY(w->points, w->length);
    ROOTBALL_SECTION(w->anchored, 1, w->n);
    ROOTBALL_INPUT(ROOTBALL_TABLE(w->table, w->n, w->length));
    ROOTBALL_MEMBER(w->embedded, part_shape);
    ROOTBALL_OBJECTS(w->parts, w->n, part_shape);
    ROOTBALL_OBJECT_SECTION(w->parts, 1, w->n, part_shape);
    ROOTBALL_OBJECT(w->parts, rootball_plain);
    if (w->n)
        ROOTBALL_OBJECT(w->next, whole_shape);
    else
        ROOTBALL_ALIAS(w->next);
    ROOTBALL_ALIAS(w->blob);
    ROOTBALL_ALIAS(w->fast);
    ROOTBALL_KEEP(w->blob);
    ROOTBALL_FLEXIBLE(w->title, w->n);
#ifdef __cplusplus
    ROOTBALL_VECTOR(w->numbers);
    ROOTBALL_VECTOR_OBJECTS(w->list, part_shape);
    ROOTBALL_UNIQUE_PTR(w->owned, part_shape);
#endif
#ifdef MISUSE
    MISUSE;
#endif
}

int use(struct whole *w, const struct whole *fixed, size_t count);

int use(struct whole *w, const struct whole *fixed, size_t count)
{
    static struct part parts[2];
    rootball_device *device = ROOTBALL_DEFAULT;
    struct whole *there = rootball_copyin(device, w, count, whole_shape);
    const struct whole *fixed_there = rootball_create(device, fixed, 1, whole_shape);
    struct part *parts_there = rootball_copyin(device, parts, 2, part_shape);
    rootball_copyin(device, w->fast, w->n, rootball_plain);
    rootball_update_self(device, w, 1, whole_shape);
    rootball_update_device(device, w, 1, whole_shape);
    rootball_update_pointers(device, w, 1, whole_shape);
    rootball_verify(device, w, 1, whole_shape);
    rootball_draw(device, w, 1, whole_shape, "whole.dot");
    rootball_delete(device, fixed);
    return rootball_copyout(device, w) == ROOTBALL_OK && there && fixed_there && parts_there;
}
