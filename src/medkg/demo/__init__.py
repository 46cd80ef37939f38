"""Runs the main job on a bundled sample of well-known metabolites."""

from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from medkg.api import KnowledgeGraph
from medkg.results import Answer, EmbedReport, LoadReport
from medkg.settings import Settings

SAMPLE = Path(__file__).with_name("metabolites.xml")
NEW_COMPOUND = "CCCCCCCCCCCC(=O)O"
_QUESTIONS = (
    "Which diseases are linked to glucose?",
    "Which metabolites take part in the urea cycle?",
)


@dataclass(frozen=True)
class Demo:
    """The results of each step of the demo."""

    home: Path
    load: LoadReport
    embedding: EmbedReport
    neighbours: pd.DataFrame
    new_compound: pd.DataFrame
    answers: dict[str, Answer]


def demo_home() -> Path:
    return Settings().medkg_home / "demo"


def run_demo(kg: KnowledgeGraph) -> Demo:
    return Demo(
        kg.home,
        kg.ingest.hmdb(SAMPLE),
        kg.embed(),
        kg.similar("glucose", top=6),
        kg.similar(smiles=NEW_COMPOUND, kind="Metabolite", top=3),
        {question: kg.vqa.ask(question) for question in _QUESTIONS},
    )
