"""Job handlers and the service loop. Jobs are idempotent: they may restart at any point and run in any order."""
