// A member steps through an array, and is rewound. The host then clears all of the array again.
// modes: sim gpu
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { N = 8, FRAMES = 4 };
struct recorder {
    double *out;
};

int main(void)
{
    double *frames = calloc(FRAMES * N, sizeof *frames);
    struct recorder recorder = {frames};
#pragma acc data copy(recorder)
    for (int run = 0; run < 2; run++) {
        recorder.out = memset(frames, 0, FRAMES * N * sizeof *frames);
#pragma acc update device(recorder)
        for (int k = 0; k < FRAMES; k++) {
            recorder.out = frames + k * N;
#pragma acc parallel loop
            for (int i = 0; i < N; i++)
                recorder.out[i] += 5;
        }
    }
    printf("%g %g\n", frames[0], frames[3 * N]);
}
