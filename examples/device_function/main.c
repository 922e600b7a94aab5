/* An OpenACC kernel that calls CUDA's __device__ functions.
 *
 *     nvcc -c -rdc=true functions.cu
 *     rootball-cc -O2 -cuda main.c functions.o */
#include <stdio.h>
#include <stdlib.h>

#pragma acc routine seq
float length_of(float x, float y);
#pragma acc routine seq
void count_in(int *counter);

struct survey {
    float *lengths;
    int *counts; /* of lengths up to 1000, and of longer ones */
};

int main(void)
{
    enum { N = 1000 };
    struct survey survey = {calloc(N, sizeof(float)), calloc(2, sizeof(int))};
#pragma acc parallel loop copy(survey)
    for (int i = 0; i < N; i++) {
        survey.lengths[i] = length_of(3 * (float)i, 4 * (float)i);
        count_in(&survey.counts[survey.lengths[i] > 1000]);
    }
    printf("the last is %g long, and %d are over 1000\n", survey.lengths[N - 1], survey.counts[1]);
    return survey.lengths[N - 1] != 4995 || survey.counts[0] != 201 || survey.counts[1] != 799;
}
