"""The routes, a file for each resource. They hold no logic."""
