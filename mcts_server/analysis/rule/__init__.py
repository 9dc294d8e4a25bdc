"""A decision tree as a policy: what it reads, its words, its files, and how it is followed."""
