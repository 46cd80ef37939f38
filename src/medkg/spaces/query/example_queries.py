"""Lists example Cypher queries over embeddings. Each takes an entity's `$id` and a `$space`."""

_NEAR = """MATCH (s:EmbeddingSpace {name: $space}), (n:Entity {id: $id})
CALL db.index.vector.queryNodes(s.index, 200, n[s.property]) YIELD node, score
WHERE node <> n
"""
CYPHER_RECIPES = {
    "Nearest entities": f"{_NEAR}RETURN node.id AS id, node.name AS name, score LIMIT 10",
    "What it shares with its nearest, as a graph": f"""{_NEAR}WITH n, node LIMIT 5
CALL (n, node) {{ MATCH path = (n)-->(:Entity)<--(node) RETURN path LIMIT 3 }}
RETURN node.name AS neighbour, path""",
    "Diseases of similar compounds": f"""{_NEAR}WITH n, node, score LIMIT 10
MATCH (node)-[:HAS_DISEASE]->(d) WHERE NOT (n)-[:HAS_DISEASE]->(d)
RETURN d.name AS disease, collect(node.name) AS through, sum(score) AS votes
ORDER BY votes DESC""",
    "Nearest diseases, by exact search": """MATCH (s:EmbeddingSpace {name: $space}),
      (n:Entity {id: $id}), (d:Disease) WHERE d[s.property] IS NOT NULL
RETURN d.name AS disease, vector.similarity.cosine(n[s.property], d[s.property]) AS score
ORDER BY score DESC LIMIT 10""",
}
