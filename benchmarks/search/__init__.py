"""The search against its peers, and against exact answers."""
