"""The default algorithm: `one_player` and `games` have its rules. `docs/auto.md` explains them."""
