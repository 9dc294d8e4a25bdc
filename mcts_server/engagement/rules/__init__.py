"""Rules that add to a battle, one file each. `docs/plugins/rule.md` says how to write one."""
