"""Simulators that can only be restarted: their contract, their copies and their search."""
