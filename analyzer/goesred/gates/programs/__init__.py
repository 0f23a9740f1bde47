"""What a program invocation does: launchers, package scripts, `make`, and programs that are not read."""
