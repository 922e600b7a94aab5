/* What a checked kernel says of each access. compiler/codegen/instrument.c makes those calls. */
#ifndef ROOTBALL_CHECK_FLAGS_H
#define ROOTBALL_CHECK_FLAGS_H

/* How a statement combines a place's old value with another, which decides the fix for a race. */
enum rbi_update {
    RBI_UPDATE_NONE, /* or none of these */
    RBI_UPDATE_SUM,
    RBI_UPDATE_PRODUCT,
    RBI_UPDATE_AND,
    RBI_UPDATE_OR,
    RBI_UPDATE_XOR,
    RBI_UPDATE_MAX,
    RBI_UPDATE_MIN,
    RBI_UPDATE_CAPTURED = 8 /* added to those if the program also uses the old or the new value */
};

enum rbi_access_flag {
    RBI_STORE = 1,
    RBI_BULK = 2,        /* by memcpy or its kin, which mean every byte */
    RBI_ATOMIC = 4,      /* its order among iterations and queues does not matter */
    RBI_UPDATE_SHIFT = 3 /* from this bit up, the rbi_update that the access is part of */
};

#endif
