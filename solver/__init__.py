"""The mathematics of 0-1 linear programs: reading, checking, presolving, searching and proving."""
