"""The banks in service: read from a cache, and written off the reply's path."""
