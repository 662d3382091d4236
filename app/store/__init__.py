"""The database, on SQLite or PostgreSQL. Each function takes the connection of its caller's transaction."""
