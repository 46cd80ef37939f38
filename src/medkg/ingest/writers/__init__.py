"""This package writes a planned load to Neo4j, and tidies the graph afterwards."""
