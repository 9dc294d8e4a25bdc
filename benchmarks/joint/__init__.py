"""The search of wide joint actions, beside other methods."""
