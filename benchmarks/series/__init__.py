"""Recurring problems: ltmn with its memory, beside itself without and beside warm-started peers."""
