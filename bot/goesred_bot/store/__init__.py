"""The job database: the durable queue, process leases, locks, a key-value store and the history."""
