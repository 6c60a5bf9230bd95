"""One function for each command. The command line only parses options and prints what these return."""
