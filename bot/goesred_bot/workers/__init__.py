"""Analysis processes. All repository files are parsed there, without access to credentials."""
