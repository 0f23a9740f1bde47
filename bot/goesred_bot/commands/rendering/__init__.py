"""Renders the output of `audit` and `report` as text, Markdown and HTML, from one format-neutral document."""
