"""What search gains on other people's simulators, and what an advisor costs."""
