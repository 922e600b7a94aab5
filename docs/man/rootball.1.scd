rootball(1)

# NAME

rootball - list Rootball's devices and settings, or write shapes for a header

# SYNOPSIS

*rootball info* [*--has* _device_]

*rootball shapes* _file_ [_argument_...]

*rootball* *--help* | *--version*

# COMMANDS

*info*
	Lists the devices that a program would find on this machine, the reason for
	each kind that is missing, and the settings with their values.

*info --has* _device_
	Prints nothing. Exits with 0 if _device_, such as *cuda* or *sim:1*, can be
	opened, and otherwise with 1.

*shapes* _file_
	Writes the library's shapes for the types in a header, and asks by name for
	each length that it cannot know. *rootball shapes --help* lists its options.
	It is missing from a build without libclang.

# EXIT STATUS

0 on success, 1 on failure, 2 for a wrong command line.

# SEE ALSO

*rootball-cc*(1), *rootball*(3), *rootball*(7)
