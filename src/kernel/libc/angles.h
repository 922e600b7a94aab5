/* Brings an angle of any size to within pi / 4 of a multiple of pi / 2. */
#ifndef ROOTBALL_KERNEL_LIBC_ANGLES_H
#define ROOTBALL_KERNEL_LIBC_ANGLES_H

struct large_angle {
    double rest;
    int quadrant; /* only the low two bits count */
};

/* For |x| >= 1. The rest of an infinity is not a number. */
struct large_angle rootball_reduce_angle(double x) __attribute__((const, cold));

#endif
