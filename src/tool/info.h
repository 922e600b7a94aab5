#ifndef ROOTBALL_TOOL_INFO_H
#define ROOTBALL_TOOL_INFO_H

enum { RBI_EXIT_USAGE = 2 };

/* `rootball info`; argv[0] is "info". Returns the exit status. */
int rbi_info_command(int argc, char **argv);

#endif
