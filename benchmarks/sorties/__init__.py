"""Sortie scheduling: `python -m benchmarks.sorties [PART]...`."""
