"""The connection, the local server, the lease, and finding an entity by name."""
