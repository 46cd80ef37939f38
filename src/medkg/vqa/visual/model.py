"""A trained answering model: its file, and its answers to questions on pictures."""

import math
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass, field
from functools import cached_property, partial
from typing import Any, TypeVar

import torch
from torch import Tensor, nn
from torch.nn.functional import normalize

from medkg.database.connection import Database
from medkg.errors import NotFoundError
from medkg.io.model_files import ModelFile
from medkg.progress import Progress, silent
from medkg.results import Answer, Fact
from medkg.spaces.store.registry import Space, list_spaces
from medkg.vqa.recipe import VqaRecipe
from medkg.vqa.retrieval.entity_vectors import EntityVectors, Floats
from medkg.vqa.retrieval.mkgm import Mkgm
from medkg.vqa.retrieval.queries import NEAREST, nearest_entities
from medkg.vqa.retrieval.retriever import CLUES, Evidence, Retriever, fact_text
from medkg.vqa.text.grammar import negated_phrases
from medkg.vqa.text_encoder import MAX_TOKENS, Words
from medkg.vqa.visual.data.batching import batches_of, pack, rows_of
from medkg.vqa.visual.data.image_features import Backbone
from medkg.vqa.visual.decoding import Candidate, Decoder
from medkg.vqa.visual.network.mkgvilt import Network, Output, Sizes
from medkg.vqa.visual.training.loop import autocast

T = TypeVar("T")
UNFAMILIAR = "This picture is nothing like those that the model was trained on."
NO_FACT = "The graph has no answer to this."
ALTERNATIVES = 4
_DREW_ON = 0.1  # of an answer's chance


@dataclass
class Card:
    """All of a model that is not a tensor."""

    recipe: VqaRecipe
    sizes: Sizes
    language: str
    commits: dict[str, str | None]  # of the backbone and of the text encoder
    answers: list[tuple[str, ...]]
    several: bool  # whether an answer may have several items
    sights: list[str]
    trained_images: list[str]  # content hashes
    index: str | None  # the generation of the space that MKGM learned
    relations: list[str]
    dimension: int
    entities: list[str] = field(default_factory=list)  # the ids of the rows of `entity_vectors`
    negations: list[str] = field(default_factory=list)  # the negated phrases that it was trained on
    least_familiar: float = 0.0
    calibration: list[float] = field(default_factory=lambda: [1.0, 0.0])  # on the logit


class Model(nn.Module):
    summaries: Tensor  # of the training pictures, at unit length
    entity_vectors: Tensor  # a copy of the vectors that MKGM learned to predict

    def __init__(self, name: str, card: Card, device: torch.device) -> None:
        super().__init__()
        self.name, self.card, self.device = name, card, device
        sizes = card.sizes
        self.network = Network(card.recipe, sizes)
        self.mkgm = Mkgm(sizes.word_width, card.dimension, card.relations) if card.index else None
        self.register_buffer("summaries", torch.zeros(len(card.trained_images), sizes.channels))
        copy = torch.zeros(len(card.entities), card.dimension)
        self.register_buffer("entity_vectors", copy, persistent=bool(card.entities))
        self._searched: tuple[str | None, EntityVectors] | None = None  # for one run of the space

    @classmethod
    def load(cls, file: ModelFile, device: torch.device) -> "Model":
        arrays, stored = file.load()
        parts: dict[str, Any] = {
            "recipe": VqaRecipe(**stored["recipe"]),
            "sizes": Sizes(**stored["sizes"]),
            "answers": list(map(tuple, stored["answers"])),
        }
        with torch.random.fork_rng([]):
            model = cls(file.name, Card(**stored | parts), device)
        model.load_state_dict({key: torch.from_numpy(array) for key, array in arrays.items()})
        model.network.to(device)
        return model.eval()

    def save(self, file: ModelFile) -> None:
        arrays = {key: tensor.cpu().numpy() for key, tensor in self.state_dict().items()}
        file.save(arrays, asdict(self.card))

    @cached_property
    def words(self) -> Words:
        return Words(str(self.card.recipe.text_encoder), self.device, self.card.commits["text"])

    @cached_property
    def backbone(self) -> Backbone:
        return Backbone(self.card.recipe.backbone, self.device, self.card.commits["backbone"])

    def retriever(self, database: Database) -> Retriever | None:
        """Search the vector index while it is the one that MKGM learned, and else the copy."""
        if self.mkgm is None:
            return None
        space = list_spaces(database).get(self.card.recipe.space)
        search: Callable[[Floats], list[dict[str, float]]]
        if space and space.index == self.card.index:
            search = partial(nearest_entities, database, space)
        else:
            search = partial(self._learned_vectors(database, space).nearest, count=NEAREST)
        return Retriever(database, search, self.mkgm, self.words)

    def _learned_vectors(self, database: Database, space: Space | None) -> EntityVectors:
        card, run = self.card, space.run if space else None
        if self._searched and self._searched[0] == run:
            return self._searched[1]
        learned = EntityVectors(card.entities, self.entity_vectors.numpy())
        if not card.entities:  # a model of format 1 has no copy
            learned = EntityVectors.of_generation(database, str(card.index), card.dimension)
        if not learned.ids:
            raise NotFoundError(
                f"the vectors of the space {card.recipe.space!r} that the model {self.name!r} "
                f"learned are gone: run `medkg vqa train DIR --name {self.name}`"
            )
        if space:
            served = EntityVectors.of_generation(database, space.index, space.dimension)
            learned = learned.extended_to(served)
        self._searched = run, learned
        return learned

    def retrieve(
        self, database: Database, wordings: Sequence[str]
    ) -> tuple[list[list[Tensor]], list[Fact | None], Evidence | None]:
        """For each wording, its tokens and any fact's that join them; that fact; and evidence."""
        retriever, retrieval = self.retriever(database), self.card.recipe.retrieval
        texts = [[tokens] for tokens in self.words.tokens(wordings)]
        nearest: list[Fact | None] = [None] * len(wordings)
        if retriever and retrieval == "text":
            nearest = retriever.nearest_facts(wordings)
            told = self.words.tokens([fact_text(fact) if fact else "" for fact in nearest])
            texts = [[*own, tokens] for own, tokens in zip(texts, told, strict=True)]
        elif retriever and self.card.sights:
            return texts, nearest, retriever.evidence(wordings, self.card.sights)
        return texts, nearest, None

    def familiarity(self, features: Tensor) -> Tensor:
        """Each picture's cosine to the nearest training picture."""
        return (normalize(features[:, 0].float()) @ self.summaries.T).amax(1)

    @torch.no_grad()
    def answer(
        self,
        database: Database,
        features: Tensor,
        pictures: Sequence[int],
        questions: Sequence[str],
        progress: Progress = silent,
    ) -> list[Answer]:
        """Question i is about the picture whose features are `features[pictures[i]]`."""
        wordings, own = distinct(questions)
        texts, nearest, evidence = self.retrieve(database, wordings)
        texts = [texts[row] for row in own]
        asked = evidence.asked if evidence else torch.zeros(len(wordings), 0)
        clues = evidence.clues if evidence else torch.zeros(len(wordings), 0, CLUES)
        given = self.network.given(clues.to(self.device)).cpu()
        decoder = Decoder(self.card.answers, evidence, self.card.several)
        familiar = self.familiarity(features) >= self.card.least_familiar
        answers: dict[int, Answer] = {}
        rows = rows_of(range(len(questions)), pictures, self.card.recipe.joint)
        for batch in batches_of(rows, 128):
            progress("Answering", len(answers), len(questions))
            shown = features[[pictures[row[0]] for row in batch]].to(self.device)
            with autocast(self.device):
                output = self.network(shown, pack(batch, texts, self.device))
            output = Output(*(part.cpu() for part in vars(output).values()))
            for place, i in enumerate(question for row in batch for question in row):
                found = decoder.candidates(output, place, asked[own[i]], given[own[i]])
                if reason := self._refusal(questions[i], texts[i][0], bool(familiar[pictures[i]])):
                    answers[i] = Answer(reason=reason, model=self.name)
                else:
                    answers[i] = self._answer(found, nearest[own[i]])
        return [answers[i] for i in range(len(questions))]

    def _refusal(self, question: str, tokens: Tensor, familiar: bool) -> str | None:
        if not familiar:
            return UNFAMILIAR
        if len(tokens) >= MAX_TOKENS:
            return f"The question is too long: the model reads fewer than {MAX_TOKENS} tokens."
        if negated := sorted(negated_phrases(question) - {*self.card.negations}):
            return f"The model was not trained on the negation {negated[0]!r}: ask without it."
        return None

    def _answer(self, candidates: list[Candidate], told: Fact | None) -> Answer:
        best, *others = candidates
        slope, offset = self.card.calibration
        confidence = 1 / (1 + math.exp(-slope * logit(best.chance) - offset))
        # The others share what is left, and none may pass the best.
        scale = min((1 - confidence) / max(1 - best.chance, 1e-6), confidence / best.chance)
        alternatives = [
            {"answer": ", ".join(other.items), "confidence": other.chance * scale}
            for other in others
            if other.items and other.chance * scale >= 0.005
        ]
        if not best.items:
            return Answer(reason=NO_FACT, alternatives=alternatives[:ALTERNATIVES], model=self.name)
        facts = sorted(best.facts, key=lambda fact: -best.facts[fact])
        least = _DREW_ON * best.chance / len(best.items)
        return Answer(
            answer=", ".join(best.items),
            items=list(best.items),
            confidence=confidence,
            alternatives=alternatives[:ALTERNATIVES],
            facts=[told] if told else [fact for fact in facts if best.facts[fact] >= least],
            model=self.name,
        )


def logit(chance: float) -> float:
    chance = min(max(chance, 1e-4), 1 - 1e-4)
    return math.log(chance / (1 - chance))


def distinct(items: Sequence[T]) -> tuple[list[T], list[int]]:
    """The distinct items, and each item's place among them."""
    places: dict[T, int] = {}
    numbers = [places.setdefault(item, len(places)) for item in items]
    return list(places), numbers
