"""The search: tree, selection rules and drivers. It knows no domain."""
