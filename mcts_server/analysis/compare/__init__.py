"""Courses of action compared on common random numbers."""
