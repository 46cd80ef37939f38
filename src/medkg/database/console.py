"""Running a user's Cypher without letting it write, fetch or administer."""

import re
from collections.abc import Iterator, Mapping
from typing import Any

import neo4j
from neo4j.exceptions import AuthError, ClientError
from neo4j.graph import Node, Path, Relationship

from medkg.database.connection import Database, Transaction
from medkg.errors import InputError
from medkg.graph_schema import EMBEDDING_PREFIX

# Neo4j classes these as reads, so the plan's operators are checked too.
_FORBIDDEN_OPERATOR = re.compile(
    r"LoadCSV|Terminate|Show(?!Indexes|Constraints|Procedures|Functions)|Administration"
)
_ALLOWED_PROCEDURE = re.compile(
    r"db\.(index\.(vector|fulltext)\.query\w+|labels|relationshipTypes|propertyKeys|schema\.\w+)\("
)


def run_read_only(
    database: Database, query: str, parameters: Mapping[str, Any]
) -> tuple[list[str], list[list[Any]]]:
    """The result's column names and rows, as plain Python values."""

    def work(tx: Transaction) -> tuple[list[str], list[list[Any]]]:
        _check(tx.run(f"EXPLAIN {query}", dict(parameters)).consume())
        result = tx.run(query, dict(parameters))
        return list(result.keys()), [[_plain(value) for value in row] for row in result]

    with database.session() as session:
        try:
            return session.execute_read(work)
        except AuthError:
            raise
        except ClientError as error:
            # Positions count the added EXPLAIN, and the lines after the first repeat the query.
            message = str(error.message).splitlines()[0]
            message = re.sub(
                r"\(line (\d+), column (\d+) \(offset: \d+\)\)",
                lambda at: f"(line {at[1]}, column {int(at[2]) - 8 * (at[1] == '1')})",
                message,
            )
            raise InputError(f"Cypher: {message}") from error


def _check(summary: neo4j.ResultSummary) -> None:
    if summary.query_type != "r" or summary.plan is None:
        raise InputError("only read-only Cypher runs here, and this query writes or administers")
    for step in _steps(summary.plan):
        operator = step["operatorType"].partition("@")[0]
        details = step["args"].get("Details", "")
        if operator == "ProcedureCall" and not _ALLOWED_PROCEDURE.match(details):
            raise InputError(f"read-only Cypher cannot call {details.partition('(')[0]}")
        if _FORBIDDEN_OPERATOR.match(operator):
            raise InputError(f"read-only Cypher cannot run {operator}")


def _steps(plan: dict[str, Any]) -> Iterator[dict[str, Any]]:
    yield plan
    for child in plan.get("children", []):
        yield from _steps(child)


def _plain(value: Any) -> Any:
    """Nodes become their properties, less the vectors, which a query can ask for by name."""
    match value:
        case None | str() | int() | float():
            return value
        case Node():
            return {k: _plain(v) for k, v in value.items() if not k.startswith(EMBEDDING_PREFIX)}
        case Relationship():
            return {"type": value.type, **_plain(dict(value))}
        case Path():
            return {"nodes": _plain([*value.nodes]), "relationships": _plain([*value])}
        case dict():
            return {key: _plain(item) for key, item in value.items()}
        case list():
            return [_plain(item) for item in value]
    return str(value)
