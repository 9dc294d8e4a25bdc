"""Simulators that can only be restarted, in this process or in another."""
