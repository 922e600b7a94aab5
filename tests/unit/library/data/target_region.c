/* clang's runtime offers a device only to a program that holds code for it. */
int target_region(void)
{
    int ran = 0;
#pragma omp target map(from : ran)
    ran = 1;
    return ran;
}
