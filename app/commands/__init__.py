"""The work of the commands. `app.cli` imports a module only to run it, so that `--help` is quick."""
