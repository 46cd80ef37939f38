"""Scores models on SLAKE's test split: `python -m benchmarks.vqa [PART...]`.

The parts are `seeds`, `ablations`, `paper`, `chinese` and `checks`. Models are kept between runs.
"""

import json
import random
import shutil
import statistics
import sys
import tempfile
import time
from contextlib import contextmanager, nullcontext
from dataclasses import replace
from functools import cache
from pathlib import Path
from unittest.mock import patch

import pandas as pd

import medkg
from benchmarks.common import WORK, data_folder, kept_graph, report
from medkg.vqa.retrieval import queries
from medkg.vqa.visual.data import dataset
from medkg.vqa.visual.data.questions import answer_key, read_questions
from medkg.vqa.visual.training import stages
from tests.helpers import write

# This trains far less than the paper's 1,600 epochs, at a higher rate, with a smaller ResNet.
SHORT_PAPER = replace(
    medkg.VQA_RECIPES["paper"], backbone="microsoft/resnet-50", epochs=4, learning_rate=1e-3
)
VARIANTS = {
    "seeds": {"default": {}, "seed1": {"seed": 1}, "seed2": {"seed": 2}},
    "ablations": {"unaided": {"recipe": medkg.VqaRecipe(retrieval="none")}},
    "paper": {
        "paper": {"recipe": SHORT_PAPER},
        "paper-standard": {"recipe": replace(SHORT_PAPER, layer="standard")},
        "paper-vit": {"recipe": replace(SHORT_PAPER, layer="vit")},
        "paper-layer-norm": {"recipe": replace(SHORT_PAPER, output_norm="layer")},
        "paper-no-norm": {"recipe": replace(SHORT_PAPER, output_norm="none")},
    },
    "chinese": {"chinese": {"language": "zh", "recipe": medkg.VqaRecipe(views=3, epochs=15)}},
}
RENAME = "MATCH (n:Entity {id: $id}) WITH n, n.name AS old SET n.name = $name RETURN old"
MOVE = """
MATCH (h:Entity {id: $head})-[r]->(:Entity {id: $old}) WHERE type(r) = $relation
MERGE (t:Entity {id: $new}) ON CREATE SET t:Value, t.name = $new
CREATE (h)-[moved:$($relation)]->(t) SET moved = properties(r) DELETE r
"""


def train_and_score(kg, slake: Path, name: str, options: dict) -> None:
    if name not in kg.vqa.models():
        trained = kg.vqa.train(slake, name=name, **options)
        report(f"{name}: training, s", sum(trained.seconds.values()), at_most=45 * 60)
        report("  Validation accuracy", trained.validation.accuracy)
    scores, has_target = kg.vqa.evaluate(slake, name=name), name in VARIANTS["seeds"]
    report(f"{name}: accuracy", scores.accuracy, at_least=0.836 if has_target else None)
    report("  Knowledge questions", scores.knowledge, at_least=0.85 if has_target else None)
    for part in ("open", "closed", "question_only", "calibration_error"):
        report(f"  {part}", getattr(scores, part))


@contextmanager
def one_retriever():
    """Share one retriever and one slow BERT among variants that differ only in the network."""
    trained, train = [], stages.train_mkgm

    def once(*arguments):
        trained.append(trained[0] if trained else train(*arguments))
        return trained[0]

    with (
        patch.object(stages, "train_mkgm", once),
        patch.object(dataset, "CachedTextEncoder", cache(dataset.CachedTextEncoder)),
    ):
        yield


def altered_split(kg, slake: Path, shuffle: bool) -> tuple[medkg.VqaEvaluation, pd.Series]:
    """Evaluate a copy of the test split that has no annotations and no gold fields.

    With `shuffle`, each question gets another image, and keeps its answer so as to be scored.
    """
    rows = [q for q in json.loads((slake / "test.json").read_bytes()) if q["q_lang"] == "en"]
    names = sorted({row["img_name"] for row in rows})
    shuffled = random.Random(0).sample(names, len(names))
    image_for = dict(
        zip(shuffled, shuffled[1:] + shuffled[:1] if shuffle else shuffled, strict=True)
    )
    fields = ("img_name", "question", "answer")[: 2 + shuffle]
    with tempfile.TemporaryDirectory(dir=WORK) as scratch:
        folder = Path(scratch)
        for name in names:
            (folder / name).parent.mkdir()
            shutil.copy(slake / "imgs" / image_for[name], folder / name)
        (folder / "test.json").write_text(json.dumps([{f: r[f] for f in fields} for r in rows]))
        scores = kg.vqa.evaluate(folder, predictions=folder / "p.parquet")
        return scores, pd.read_parquet(folder / "p.parquet")["prediction"]


def follow_edits(kg, slake: Path) -> None:
    """Edit the fact behind each correct knowledge answer, and count the answers that follow."""
    names = kg.cypher(
        "MATCH (h:Entity)-[r]->(t:Entity) WHERE h:Organ OR h:Disease "
        "RETURN h.id AS head_id, toLower(h.name) AS head, type(r) AS relation, "
        "t.id AS tail_id, toLower(t.name) AS tail"
    )
    followed = []
    for number, question in enumerate(read_questions(slake, "test", "en")):
        end = "head" if question.stated_tail else "tail"
        gold = names[names[end] == question.key[0]] if question.knowledge else names[:0]
        if gold.empty:
            continue
        before, new = kg.vqa.ask(question.text, question.image), f"unheard-of value {number}"
        if answer_key(before.items) != question.key:
            continue
        # The fact that the answer cites, or if it cites none, every fact that could support it.
        cited = gold[gold["head_id"].isin([fact.head_id for fact in before.facts[:1]])]
        edited = gold if cited.empty else cited
        if end == "head":
            old = {key: write(kg, RENAME, id=key, name=new)[0][0] for key in set(edited["head_id"])}
        for fact in edited.itertuples() if end == "tail" else ():
            write(kg, MOVE, head=fact.head_id, relation=fact.relation, old=fact.tail_id, new=new)
        try:
            followed.append(kg.vqa.ask(question.text, question.image).answer == new)
        finally:
            for key, name in old.items() if end == "head" else ():
                write(kg, RENAME, id=key, name=name)
            for fact in edited.itertuples() if end == "tail" else ():
                write(
                    kg, MOVE, head=fact.head_id, relation=fact.relation, old=new, new=fact.tail_id
                )
            write(kg, "MATCH (n:Entity {id: $id}) DELETE n", id=new)
    report(
        f"Of {len(followed)} right answers, those that follow an edit",
        statistics.mean(followed),
        at_least=0.8,
    )


def time_answers(kg, slake: Path) -> None:
    """Time answers, each on an image and a question text that this process has not encoded."""
    questions = {q.image: q for q in read_questions(slake, "test", "en")}.values()
    read, read_seconds, answer_seconds, lookup_seconds = queries.Database.read, [], [], []

    def timed_read(*arguments, **parameters):
        started = time.perf_counter()
        rows = read(*arguments, **parameters)
        read_seconds.append(time.perf_counter() - started)
        return rows

    queries.Database.read = timed_read
    for number, question in enumerate(questions):
        read_seconds.clear()
        started = time.perf_counter()
        kg.vqa.ask(f"{question.text} ({number})", question.image)
        answer_seconds.append(time.perf_counter() - started)
        lookup_seconds.append(sum(read_seconds))
    queries.Database.read = read
    report("A warm answer, ms (median)", 1000 * statistics.median(answer_seconds), at_most=300)
    report("  Its lookups, ms (median)", 1000 * statistics.median(lookup_seconds), at_most=20)


def checks(kg, slake: Path) -> None:
    """Check that the default model uses the image and the graph and no gold field, and time it."""
    kg.vqa.evaluate(slake, predictions=kg.home / "p.parquet")
    usual = pd.read_parquet(kg.home / "p.parquet")["prediction"]
    changed = (altered_split(kg, slake, shuffle=False)[1] != usual).sum()
    report("Predictions that change without gold fields and files", changed, at_most=0)
    report("Accuracy with the images shuffled", altered_split(kg, slake, shuffle=True)[0].accuracy)
    follow_edits(kg, slake)
    time_answers(kg, slake)


if __name__ == "__main__":
    folder = data_folder() / "slake"
    with kept_graph("slake") as graph:
        for part in sys.argv[1:] or [*VARIANTS, "checks"]:
            if part == "checks":
                checks(graph, folder)
            with one_retriever() if part == "paper" else nullcontext():
                for model, options in VARIANTS.get(part, {}).items():
                    train_and_score(graph, folder, model, options)
