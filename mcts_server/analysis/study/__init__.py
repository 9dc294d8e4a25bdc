"""Policies compared over a design of factors."""
