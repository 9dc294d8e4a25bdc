"""Learns a rule from the search, and measures it."""
