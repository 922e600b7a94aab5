/* The main job in small: images with row tables go over in one call, a kernel filters and scores
 * them, and only the scores come back. */
#include <rootball.h>
#include <stdio.h>
#include <stdlib.h>

enum { COUNT = 3, SIDE = 8 };

struct image {
    int side, **rows;
    long score;
};

static ROOTBALL_SHAPE(image_shape, struct image, image)
{
    ROOTBALL_TABLE(image->rows, image->side, image->side);
}

int main(void)
{
    static struct image images[COUNT];
    for (int i = 0; i < COUNT; i++) {
        images[i] = (struct image){SIDE, malloc(SIDE * sizeof(int *)), 0};
        for (int y = 0; y < SIDE; y++)
            images[i].rows[y] = calloc(SIDE, sizeof(int));
        images[i].rows[4][4] = 9 * (i + 1);
    }
    if (!rootball_copyin(ROOTBALL_DEFAULT, images, COUNT, image_shape))
        return 1;
    images[0].rows[4][4] = 0; /* the kernel must not see this */

#pragma acc parallel loop present(images [0:COUNT])
    for (int i = 0; i < COUNT; i++)
        for (int y = 1; y < SIDE - 1; y++)
            for (int x = 1; x < SIDE - 1; x++)
                for (int k = 0; k < 9; k++)
                    images[i].score += images[i].rows[y + k / 3 - 1][x + k % 3 - 1] / 9;

    if (rootball_update_self(ROOTBALL_DEFAULT, images, COUNT, rootball_plain))
        return 1;
    printf("%s: %ld %ld %ld\n", rootball_device_name(ROOTBALL_DEFAULT), images[0].score,
           images[1].score, images[2].score);
    return rootball_delete(ROOTBALL_DEFAULT, images);
}
