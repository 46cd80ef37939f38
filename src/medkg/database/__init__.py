"""This package holds the Neo4j connection, the local server, the write lease and shared queries."""
