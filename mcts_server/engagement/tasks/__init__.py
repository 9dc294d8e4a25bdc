"""The tasks `decide` and `allocate`."""
