// What main.c's kernel calls. Compile it with nvcc -c -rdc=true.

extern "C" __device__ float length_of(float x, float y)
{
    return sqrtf(x * x + y * y);
}

extern "C" __device__ void count_in(int *counter)
{
    atomicAdd(counter, 1);
}
