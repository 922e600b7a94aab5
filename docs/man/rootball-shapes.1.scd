rootball-shapes(1)

# NAME

rootball-shapes - write the library's shapes for the types in a header

# SYNOPSIS

*rootball shapes* _header_ [_option_...]

# DESCRIPTION

Writes a header with a shape for each struct or class that _header_ defines, and
for each that those reach. The shape of *struct cell* is *cell_shape*.

Lengths come from *#pragma acc shape*, *#pragma rootball* and *counted_by*. Each
one that is missing is asked for by name, and then nothing is written.

# OPTIONS

*-o*, *--output*=_file_
	Write _file_, and not the standard output.

*--declare*=_clauses_
	As a *#pragma rootball* after the header. It names the type first:
	*--declare='shape(struct cell: flux[0:n]) exclude(log)'*. May be repeated.

*--type*=_name_
	Only this type, which may come from an included header, and those that it
	reaches. May be repeated.

*--depfile*=_file_
	List the headers that were read, for make and ninja.

*-x c*, *-x c++*
	The language. Without it, a header is C++ if its suffix says so, or if it
	compiles only as C++.

*-I* _folder_, *-D* _macro_, *-U* _macro_, *-std*=_standard_
	As for the compiler.

# ENVIRONMENT

*ROOTBALL_CC*, *ROOTBALL_CXX*
	The GCC that preprocesses the header.

# EXIT STATUS

0 on success, 1 on failure or if a length is missing, 2 for a wrong command line.

# SEE ALSO

*rootball*(1), *rootball*(3), *rootball-cc*(1)
