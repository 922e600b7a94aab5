// Atomics on complex numbers that no instruction does.
// modes: sim multicore gpu
#include <complex.h>
#include <stdio.h>
int main(){ double complex z=1, w[20]; float complex y=1; for(int i=0;i<20;i++)w[i]=1;
#pragma acc parallel loop copy(z,y) reduction(*:w)
for(int k=0;k<401;k++){
#pragma acc atomic
z*=I;
#pragma acc atomic
y*=I;
w[k%20]*=I; }
printf("%g %g %g\n",cimag(z),cimagf(y),cimag(w[0]));}
