"""Every limit on input and work. Each is far above real use, and is checked before the work."""

# Search
STEPS = 100_000  # in one simulated run that has neither a horizon nor a discount
TREE_NODES = 100_000_000  # past this a search goes on, but its tree stops growing
THREADS = 256
