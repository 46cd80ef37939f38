"""Runs refreshes on a schedule, and backs up and restores a home."""
