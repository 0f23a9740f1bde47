"""The output formats. Each is imported only when it is selected, to keep start-up fast."""
