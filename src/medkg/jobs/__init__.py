"""Keeping spaces current and safe: refresh, its schedule, and backups."""
