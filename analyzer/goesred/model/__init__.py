"""The framework-neutral types that the loaders, rules, comparison and reports share."""
