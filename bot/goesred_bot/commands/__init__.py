"""The subcommands of `goesred-bot`."""
