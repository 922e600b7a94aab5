rootball-cc(1)

# NAME

rootball-cc, rootball-c++ - compile OpenACC with deep data clauses

# SYNOPSIS

*rootball-cc* [_options_] _gcc-arguments_...

*rootball-c++* [_options_] _g++-arguments_...

# DESCRIPTION

Runs GCC or clang, compiles the OpenACC kernels with LLVM, and links Rootball's
runtime. A data clause that names a struct also moves the members that device
code uses, to any depth. Lengths come from declarations, or else from
allocations.

The options of NVIDIA's compilers, such as *-acc*, *-gpu=* and *-Minfo*, are
translated. Any other argument that is not listed below is the compiler's. Give
the same options when compiling and when linking.

# OPTIONS

*--acc=gpu*
	Offload to NVIDIA GPUs, or run on the host where there is none. The default.

*--acc=sim*
	Run kernels on a CPU device with separate memory.

*--acc=managed*
	Put the heap in CUDA managed memory.

*--acc=multicore*
	Run kernels on all host cores.

*--gpu=sm_XY*
	The oldest GPU to run on. The default is *sm_70*. If *ptxas* is on the path,
	the machine code that is added to the PTX is for that GPU.

*--check*
	As *--acc=sim*, and check every access.

*--shallow*
	Keep to the standard's semantics: follow no pointers.

*--fast-kernel-math*
	As *-ffast-math*, for kernels alone.

*--info*
	Say what each directive moves, and how each loop runs.

*--show-source*
	As *-E*, but with the directives rewritten.

*-save-temps*
	Also keep the kernels' text, IR and PTX.

# DECLARATIONS

Inside a struct or after it:

```
#pragma acc shape(flux[0:n], rows[0:nr][0:nc])
#pragma rootball shape(struct cell: v[1:n]) exclude(log)
double *flux __attribute__((counted_by(n)));
```

*shape*(_member_[_first_:_count_])
	Follow the member, with this section.

*exclude*(_member_)
	Never follow it.

*deviceptr*(_member_)
	It holds a device address.

*alias*(_member_)
	It points into data that something else brings.

*input*(_member_)
	What it reaches is sent and never comes back.

# ENVIRONMENT

*ROOTBALL_CC*, *ROOTBALL_CXX*
	The GCC or clang to run. The defaults are *gcc* and *g++*.

*CUDA_HOME*
	The toolkit for *-cuda* and *-cudalib*.

*TMPDIR*
	Where temporary files go.

# FILES

*rootball-gcc-ar* and *rootball-gcc-ranlib* run *gcc-ar* and *gcc-ranlib*.
CMake seeks them beside the wrapper for link-time optimisation.

# EXIT STATUS

The compiler's, or 1 if a directive or a kernel is refused.

# EXAMPLES

```
make CC=rootball-cc
rootball-cc --check -O2 solve.c -o solve && ./solve
OMPI_CC=rootball-cc mpicc solve.c
```

# SEE ALSO

*rootball*(1), *gcc*(1), and wrapper.md, kernels.md, nvidia-compilers.md and
limits.md in Rootball's documentation.
