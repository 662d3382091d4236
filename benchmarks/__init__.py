"""One command for each published table."""
