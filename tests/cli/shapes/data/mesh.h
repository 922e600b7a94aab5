#ifndef MESH_H
#define MESH_H
#include <stdio.h>

#define COLUMNS 3

struct link {
    int value;
    struct link *next;
};

struct tail {
    int count;
    int items[];
#pragma rootball shape(items[0 : count])
};

typedef struct {
    int n;
    double *flux, *one_based, *cursor, *constants;
    int **rows;
#pragma acc shape(flux[0 : n], one_based[1 : n], rows[0 : n][0 : COLUMNS], constants[0 : 2])
#pragma rootball alias(cursor) input(constants)
} cell;

struct mesh {
    int count, tag;
    cell *cells, spare[2];
    struct link *first;
    struct tail *tail;
    const char *name;
    FILE *log;
    struct unknown *handle;
    void *bytes;
    double *history;
    struct {
        int length;
        float *weights;
#pragma acc shape(weights[0 : length])
    } extra;
    union {
        long number;
        int *numbers;
    };
};
#pragma rootball shape(struct mesh : cells[0 : count], first[0 : 1], tail[0 : 1], bytes[0 : 4])
#pragma rootball shape(struct mesh : numbers[0 : tag == 1 ? count : 0]) exclude(history)
#endif
