"""What is built on a lent simulator: advice to a live run, a stream's goals, and their records."""
