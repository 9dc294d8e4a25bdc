"""The one interface to simulators, and the Python and compiled kinds behind it."""
