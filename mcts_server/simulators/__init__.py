"""The one interface to simulators, and the Python, compiled and lent kinds behind it."""
