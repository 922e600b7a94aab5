/* Only linked: the MPI tests run the library. */
#include <rootball_mpi.h>

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    rootball_device *device = rootball_mpi_open("sim", MPI_COMM_WORLD);
    return MPI_Finalize() || !device;
}
