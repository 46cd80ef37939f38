"""This module runs a user's Cypher without letting it write, fetch data or administer Neo4j."""

import re
import threading
from collections.abc import Iterator, Mapping
from concurrent.futures import Future, wait
from dataclasses import dataclass
from itertools import islice
from typing import Any

import neo4j
from neo4j.exceptions import AuthError, ClientError
from neo4j.graph import Node, Path, Relationship

from medkg.database.connection import Database, Transaction
from medkg.errors import InputError
from medkg.graph_schema import EMBEDDING_PREFIX
from medkg.results import Fact

# Neo4j classes these as reads, so the plan's operators are checked too.
_FORBIDDEN_OPERATOR = re.compile(
    r"LoadCSV|Terminate|Show(?!Indexes|Constraints|Procedures|Functions)|Administration"
)
# A server's plugins have functions that run other queries, read its settings or call a service.
_FORBIDDEN_FUNCTION = re.compile(
    r"\b((?:genai|ai|apoc\.(?:cypher|static|load|xml|systemdb|util(?=\.sleep)))\.[\w.]+)\(", re.I
)
_ALLOWED_PROCEDURE = re.compile(
    r"db\.(index\.(vector|fulltext)\.query\w+|labels|relationshipTypes|propertyKeys|schema\.\w+)\("
)
_GRACE_SECONDS = 2  # the time that the server gets to end a late query by itself


@dataclass(frozen=True)
class Rows:
    """This is the result of a read-only query."""

    columns: list[str]
    values: list[list[Any]]  # each row's values, as plain Python objects
    truncated: bool  # whether the row limit left rows out
    facts: list[Fact]  # the returned relationships whose two nodes were returned too


@dataclass
class _RowLimitReached(Exception):
    """This error forces a rollback, as the server would compute all other rows to commit."""

    rows: Rows


def run_read_only(
    database: Database,
    query: str,
    parameters: Mapping[str, Any],
    time_limit: float | None = None,
    row_limit: int | None = None,
) -> Rows:
    """Run a query if its plan only reads, for up to `time_limit` seconds and `row_limit` rows."""
    if any(limit is not None and not limit > 0 for limit in (time_limit, row_limit)):
        raise InputError("a time or row limit must be above zero")
    if time_limit is None:
        return _run(database, query, parameters, None, row_limit)

    # Neo4j looks at the clock only between rows, so one long expression outlives its timeout.
    outcome: Future[Rows] = Future()

    def run() -> None:
        try:
            outcome.set_result(_run(database, query, parameters, time_limit, row_limit))
        except BaseException as error:
            outcome.set_exception(error)

    database.connect()  # starting the server is no part of the query's time
    threading.Thread(target=run, name="medkg-query", daemon=True).start()
    if not wait([outcome], min(time_limit + _GRACE_SECONDS, threading.TIMEOUT_MAX)).done:
        remedy = "`medkg db stop` ends it" if database.server else "only a restart ends it"
        raise InputError(
            f"the query ran past its limit of {time_limit:g} s. If Neo4j stays busy, {remedy}"
        )
    return outcome.result()


def _run(
    database: Database,
    query: str,
    parameters: Mapping[str, Any],
    time_limit: float | None,
    row_limit: int | None,
) -> Rows:
    @neo4j.unit_of_work(timeout=time_limit)
    def work(tx: Transaction) -> Rows:
        _check_plan(tx.run(f"EXPLAIN {query}", dict(parameters)).consume())
        result = tx.run(query, dict(parameters))
        rows = [list(row) for row in islice(result, row_limit)]
        output = Rows(
            list(result.keys()), _to_python(rows), result.peek() is not None, [*_facts(rows)]
        )
        if output.truncated:
            raise _RowLimitReached(output)
        return output

    with database.session() as session:
        try:
            return session.execute_read(work)
        except _RowLimitReached as reached:
            return reached.rows
        except AuthError:
            raise
        except ClientError as error:
            if "TransactionTimedOut" in str(error.code) and time_limit:
                raise InputError(f"the query ran past its limit of {time_limit:g} s") from error
            # Positions count the added EXPLAIN, and the lines after the first repeat the query.
            message = str(error.message).splitlines()[0]
            message = re.sub(
                r"\(line (\d+), column (\d+) \(offset: \d+\)\)",
                lambda at: f"(line {at[1]}, column {int(at[2]) - 8 * (at[1] == '1')})",
                message,
            )
            raise InputError(f"Cypher: {message}") from error


def _check_plan(summary: neo4j.ResultSummary) -> None:
    if summary.query_type != "r" or summary.plan is None:
        raise InputError("only read-only Cypher runs here, and this query writes or administers")
    for step in _plan_steps(summary.plan):
        operator = step["operatorType"].partition("@")[0]
        details = step["args"].get("Details", "")
        if operator == "ProcedureCall" and not _ALLOWED_PROCEDURE.match(details):
            raise InputError(f"read-only Cypher cannot call {details.partition('(')[0]}")
        if called := _FORBIDDEN_FUNCTION.search(details.replace("`", "")):
            raise InputError(f"read-only Cypher cannot call {called[1]}")
        if _FORBIDDEN_OPERATOR.match(operator):
            raise InputError(f"read-only Cypher cannot run {operator}")


def _plan_steps(plan: dict[str, Any]) -> Iterator[dict[str, Any]]:
    yield plan
    for child in plan.get("children", []):
        yield from _plan_steps(child)


def _facts(value: Any) -> Iterator[Fact]:
    if isinstance(value, Relationship):
        head, tail = (dict(node.items()) if node else {} for node in value.nodes)
        if "id" in head and "id" in tail:
            names = [(str(end["id"]), str(end.get("name", end["id"]))) for end in (head, tail)]
            yield Fact(*names[0], value.type, *names[1])
    elif isinstance(value, list | Path):
        for item in value:
            if not isinstance(item, str | float | int):
                yield from _facts(item)


def _to_python(value: Any) -> Any:
    """Convert a value to plain Python. A node becomes its properties, without its vectors."""
    match value:
        case None | str() | int() | float():
            return value
        case Node():
            return {
                k: _to_python(v) for k, v in value.items() if not k.startswith(EMBEDDING_PREFIX)
            }
        case Relationship():
            return {"type": value.type, **_to_python(dict(value))}
        case Path():
            return {"nodes": _to_python([*value.nodes]), "relationships": _to_python([*value])}
        case dict():
            return {key: _to_python(item) for key, item in value.items()}
        case list():
            return [_to_python(item) for item in value]
    return str(value)
