"""The search. It knows no domain."""
