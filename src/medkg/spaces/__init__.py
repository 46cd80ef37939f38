"""Connects the graph with its vectors. It trains, publishes, searches and refreshes spaces."""
