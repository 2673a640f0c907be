// ranks SECONDS: rank N works for N + 1 times that long, and then waits for the others in a
// barrier. Built with -DOPEN_MPI or -DMPICH. It declares the little that it uses, and so needs no
// headers.
#include "work.h"

#ifdef OPEN_MPI
typedef void *communicator;
extern char ompi_mpi_comm_world[];
#define WORLD ompi_mpi_comm_world
#else
typedef int communicator;
#define WORLD 0x44000000
#endif

int MPI_Init(int *argc, char ***argv);
int MPI_Comm_rank(communicator among, int *rank);
int MPI_Barrier(communicator among);
int MPI_Finalize(void);

OWN_FRAME static double uneven(double seconds)
{
    return spin_for(seconds);
}

int main(int argc, char **argv)
{
    double start = seconds_on(CLOCK_PROCESS_CPUTIME_ID);
    int rank = 0;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(WORLD, &rank);
    double worked = uneven(argument(argc, argv, 1, 0.1) * (rank + 1));
    MPI_Barrier(WORLD);
    MPI_Finalize();
    printf("%d %f %f\n", rank, worked, seconds_on(CLOCK_PROCESS_CPUTIME_ID) - start - worked);
    return 0;
}
