"""Whole runs of a simulator under a policy, in this process or in many."""
