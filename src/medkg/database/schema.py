"""This module checks that medkg can use a database, and creates its constraints."""

import re

import neo4j

from medkg.errors import DatabaseError
from medkg.graph_schema import CONSTRAINTS, RESERVED_LABELS, SCHEMA_VERSION

OLDEST_SERVER = (5, 26)  # dynamic labels and types keep users' text out of queries

_SET_VERSION = "MERGE (s:MedkgSchema {id: 'medkg'}) SET s.version = $version"
# This is a single query, because another medkg may be setting up this database right now.
_CLASHES = f"""
MATCH (n:{"|".join(RESERVED_LABELS)}) WITH n LIMIT 1
WITH n WHERE NOT EXISTS {{ (:MedkgSchema) }}
RETURN [label IN labels(n) WHERE label IN {list(RESERVED_LABELS)}][0]
"""


def server_version(session: neo4j.Session) -> tuple[int, ...]:
    """Return the server's major and minor version."""
    agent = session.run("RETURN 1").consume().server.agent
    return tuple(map(int, re.findall(r"\d+", agent.partition("/")[2])[:2]))


def check_versions(session: neo4j.Session) -> None:
    """Refuse a server that is too old, or a graph that a newer medkg wrote."""
    if (version := server_version(session)) < OLDEST_SERVER:
        version_text = ".".join(map(str, version))
        raise DatabaseError(f"medkg needs Neo4j 5.26 or later, and this server is {version_text}")
    stored = session.run("OPTIONAL MATCH (s:MedkgSchema) RETURN s.version").value()[0]
    if stored not in (None, *range(1, SCHEMA_VERSION + 1)):
        raise DatabaseError(
            f"this graph has schema version {stored}, and this medkg reads version "
            f"{SCHEMA_VERSION}: upgrade medkg"
        )


def install(session: neo4j.Session) -> None:
    """Create any missing constraints, or refuse if other data already uses medkg's labels."""
    present = set(session.run("SHOW INDEXES YIELD name").value())
    stored_versions = session.run("MATCH (s:MedkgSchema) RETURN s.version").value()
    if stored_versions == [SCHEMA_VERSION] and present >= CONSTRAINTS.keys():
        return
    if clashes := session.run(_CLASHES).value():
        raise DatabaseError(
            f"this database has :{clashes[0]} nodes that medkg did not create, and medkg needs "
            "that label: choose another with NEO4J_DATABASE, or unset NEO4J_URI"
        )

    def constrain(tx: neo4j.ManagedTransaction) -> None:
        for name, (label, key) in CONSTRAINTS.items():
            tx.run(
                f"CREATE CONSTRAINT {name} IF NOT EXISTS FOR (n:{label}) REQUIRE n.{key} IS UNIQUE"
            )

    session.execute_write(constrain)
    session.execute_write(lambda tx: tx.run(_SET_VERSION, version=SCHEMA_VERSION).consume())
