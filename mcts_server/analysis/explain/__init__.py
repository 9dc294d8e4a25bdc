"""Which decisions of a run mattered, and by how much."""
