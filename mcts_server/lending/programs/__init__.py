"""A program in any language as a lent simulator. `docs/programs.md` has the contract."""
