// modes: gpu
// flags: -I/usr/local/cuda/include -L/usr/local/cuda/lib64 -Wl,-rpath,/usr/local/cuda/lib64 -lcublas -lcudart
#include "../../../examples/cublas/multiply.cpp"
