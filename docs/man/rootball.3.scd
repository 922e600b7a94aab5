rootball(3)

# NAME

rootball - move a pointer-linked structure to a GPU and back

# SYNOPSIS

```
#include <rootball.h>

rootball_device *rootball_open(const char *name);

T *rootball_copyin(device, T *root, count, shape);
T *rootball_create(device, T *root, count, shape);
rootball_status rootball_update_device(device, T *root, count, shape);
rootball_status rootball_update_pointers(device, T *root, count, shape);
rootball_status rootball_update_self(device, T *root, count, shape);
rootball_status rootball_verify(device, T *root, count, shape);
rootball_status rootball_copyout(device, T *root);
rootball_status rootball_delete(device, T *root);
```

Compile and link with *pkg-config --cflags --libs rootball*.

# DESCRIPTION

A _shape_ is a function that visits the pointers of one object.
*rootball_copyin*() puts _count_ objects at _root_, and all that the shape
reaches, on the device, and returns the root's device address.
*rootball_create*() does so without sending plain arrays.
*rootball_copyout*() brings the structure back with host pointers and releases
it; *rootball_delete*() only releases it.

The updates refresh a structure that is on the device; a smaller shape makes a
partial update. *rootball_verify*() lists, by path, each pointer on the device
that is no device address.

_device_ is *ROOTBALL_DEFAULT*, or what *rootball_open*() returns for "cuda",
"openacc", "openmp" or "sim", with an optional number as in "cuda:1".

Any thread may call any function. The comments in *rootball.h* are the full
reference.

# RETURN VALUE

*NULL*, or a status other than *ROOTBALL_OK*, means failure.
*rootball_last_error*() then has the message, which also goes to standard error
or to the function given to *rootball_set_logger*(). A call that fails
validation or allocation changes nothing.

# EXAMPLE

```
struct cell { int n; double *flux; };

static ROOTBALL_SHAPE(cell_shape, struct cell, c) {
    ROOTBALL_ARRAY(c->flux, c->n);
}

struct cell *on_device =
    rootball_copyin(ROOTBALL_DEFAULT, cells, count, cell_shape);
/* kernels */
rootball_copyout(ROOTBALL_DEFAULT, cells);
```

# SEE ALSO

*rootball*(1), *rootball*(7)
