rootball(7)

# NAME

rootball - deep copy for GPU programs

# DESCRIPTION

Rootball moves a pointer-linked C or C++ structure to a GPU and back as one
thing, and says in the program's own names what went wrong when a kernel meets
a bad pointer.

*rootball*(3)
	The library, for CUDA, OpenACC and OpenMP programs built by any compiler.

*rootball-cc*(1)
	An OpenACC compiler, around GCC or clang, whose data clauses are deep. With *--check*
	it finds device-memory bugs on a machine with no GPU.

*rootball*(1)
	Lists devices and settings, and writes shapes for a header.

# DEVICES

*cuda*
	The thread's current CUDA context.

*openacc*, *openmp*
	That runtime's current device. Its own clauses find a structure's root
	present.

*sim*
	Separate memory on the CPU, for machines with no GPU and for tests.

The default is the one on which the program's kernels run.

# ENVIRONMENT

*ROOTBALL_DEVICE* names the default device. *rootball info* lists all settings.

# FILES

_share/doc/rootball/docs/_, in the install's prefix, has the manual.
