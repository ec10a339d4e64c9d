/// The command line: the operator's flags, and one file for each command. command_line.cpp declares the commands.
