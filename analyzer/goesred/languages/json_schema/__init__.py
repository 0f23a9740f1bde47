"""The subset of JSON Schema draft 7 that can be validated and compared statically."""
