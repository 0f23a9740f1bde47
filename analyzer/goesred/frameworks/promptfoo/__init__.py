"""What promptfoo does with a repository: which files are configs, and which tests each one loads."""
