"""Searchers: compiled heuristics that repair and improve assignments."""
