"""The default core: message passing between rows and variables."""
