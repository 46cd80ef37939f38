import os
import subprocess
import sys
from pathlib import Path
from xml.sax.saxutils import escape

import numpy as np
import pandas as pd

from medkg.graph_schema import EMBEDDING_PREFIX

REPORTED = Path(__file__).with_name("reported")  # made-up inputs, in shapes that users report


def medkg_process(*arguments, **environment):
    return subprocess.Popen(
        [sys.executable, "-m", "medkg", *map(str, arguments)],
        env=os.environ | {name: str(value) for name, value in environment.items()},
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
    )


def write(kg, query, **parameters):
    """A user's own Cypher, which takes no lease."""
    with kg._database.session() as session:
        return session.run(query, parameters).values()


def wipe(kg):
    write(kg, "MATCH ()-[r]->() CALL (r) { DELETE r } IN TRANSACTIONS OF 50000 ROWS")
    write(kg, "MATCH (n) CALL (n) { DELETE n } IN TRANSACTIONS OF 50000 ROWS")
    for (name,) in write(kg, "SHOW VECTOR INDEXES YIELD name"):
        write(kg, f"DROP INDEX {name}")


def facts(kg):
    query = "MATCH (h:Entity)-[r]->(t:Entity) RETURN h.id, type(r), t.id, r.sources"
    rows = write(kg, query)
    found = {(head, relation, tail): sources for head, relation, tail, sources in rows}
    assert len(found) == len(rows), "a fact is stored twice"
    return found


def node(kg, identity):
    rows = write(kg, "MATCH (n:Entity {id: $id}) RETURN properties(n)", id=identity)
    return rows[0][0] if rows else None


def snapshot(kg):
    """Everything but the bookkeeping, in a form that compares across databases."""

    def frozen(properties):
        return repr(sorted(i for i in properties.items() if not i[0].startswith(EMBEDDING_PREFIX)))

    nodes = write(kg, "MATCH (n:Entity|Concentration) RETURN labels(n), properties(n)")
    links = write(kg, "MATCH (h)-[r]->(t) RETURN h.id, type(r), coalesce(t.id, t.key), r {.*}")
    return (
        sorted((sorted(labels), frozen(properties)) for labels, properties in nodes),
        sorted((*ends, frozen(properties)) for *ends, properties in links),
    )


def tag(name, *parts):
    return f"<{name}>{''.join(parts)}</{name}>"


def metabolite(number, date=None, diseases=(), secondary=(), extra="", **fields):
    fields = {"name": f"Compound {number}", **fields}
    return tag(
        "metabolite",
        tag("update_date", f"{date}-01-01 00:00:00 UTC") if date else "",
        tag("accession", f"HMDB{number:07}"),
        tag("secondary_accessions", *(tag("accession", f"HMDB{old:05}") for old in secondary)),
        *(tag(name, escape(value)) for name, value in fields.items()),
        tag("diseases", *(tag("disease", tag("name", escape(name))) for name in diseases)),
        extra,
    )


def export(path, *records):
    body = "\n".join(records)
    path.write_text(f'<?xml version="1.0"?>\n<hmdb xmlns="http://www.hmdb.ca">\n{body}\n</hmdb>')
    return path


def table(path, *rows, separator="\t"):
    path.write_text("".join(separator.join(map(str, row)) + "\n" for row in rows))
    return path


def grouped_triples(groups=12, size=25, seed=0):
    """Members of a group share most of their tails, so held-out facts can be learned."""
    random = np.random.default_rng(seed)
    triples = [
        (f"m{group}_{member}", f"r{slot % 3}", f"t{group}_{slot}")
        for group in range(groups)
        for member in range(size)
        for slot in range(6)
        if random.random() < 0.9
    ]
    return [triples[i] for i in random.permutation(len(triples))]


def split_folder(folder, triples):
    folder.mkdir(exist_ok=True)
    held = len(triples) // 10
    table(folder / "test.tsv", *triples[:held])
    table(folder / "valid.tsv", *triples[held : 2 * held])
    table(folder / "train.tsv", *triples[2 * held :])
    return folder


def cohort_table(seed=0, scale=lambda levels: levels, size=60):
    """Compounds of the demo's graph. In the ill, the first two are raised and the third lowered."""
    names = ["D-Glucose", "lactate", "Glycine", "L-Alanine", "L-Serine", "L-Valine", "L-Leucine"]
    names += ["Citric acid", "Xanthine", "Sucrose", "Pyruvic acid", "Palmitic acid"]
    random, ill = np.random.default_rng(seed), np.arange(size) % 2 == 1
    logs = random.normal(size=(size, len(names))) + 5
    logs[:, :3] += np.outer(ill, [1.6, 1.6, -1.6])
    notes = {"Sample": [f"S{i}" for i in range(size)], "Group": np.where(ill, "Ill", "Healthy")}
    notes |= {"Age": 40 + 20 * ill, "ALT": 20 + 30 * ill}
    levels = pd.DataFrame(scale(np.exp(logs)).round(4), columns=names)
    return pd.DataFrame(notes).join(levels[names[1:] + names[:1]])
