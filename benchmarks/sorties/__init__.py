"""Sortie scheduling: `python -m benchmarks.sorties`, and `.policies` for the published variants."""
