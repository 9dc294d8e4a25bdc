"""The default algorithm, whose rules are in `one_player` and `games`. See `docs/search.md`."""
