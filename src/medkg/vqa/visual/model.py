"""Defines a whole VQA model, which is loaded from its file and answers questions on images."""

import math
from collections.abc import Callable, Sequence
from functools import cached_property, partial
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn.functional import normalize

from medkg.database.connection import Database
from medkg.errors import NotFoundError
from medkg.io.model_files import ModelFile
from medkg.progress import Progress, silent
from medkg.results import Answer, Fact
from medkg.spaces.store.registry import Space, list_spaces
from medkg.vqa.model_file import ModelConfig, read_model, write_model
from medkg.vqa.retrieval.entity_vectors import EntityVectors, Floats
from medkg.vqa.retrieval.mkgm import Mkgm
from medkg.vqa.retrieval.queries import NEIGHBOURS, nearest_entities
from medkg.vqa.retrieval.retriever import MATCH_FEATURES, Evidence, Retriever, fact_text
from medkg.vqa.text.grammar import negated_phrases
from medkg.vqa.text_encoder import MAX_TOKENS, CachedTextEncoder
from medkg.vqa.visual.data.batching import batch_rows, group_into_rows, pack, unique_with_inverse
from medkg.vqa.visual.data.image_features import Backbone
from medkg.vqa.visual.decoding import Candidate, Decoder
from medkg.vqa.visual.network.mkgvilt import Logits, Mkgvilt, autocast

_OUT_OF_DISTRIBUTION = "This picture is nothing like those that the model was trained on."
_NO_FACT = "The graph has no answer to this."
_MAX_ALTERNATIVES = 4
_MIN_FACT_SHARE = 0.1  # a fact is cited if it adds this share of an answer's probability


class TextInputs(NamedTuple):
    """The inputs that depend on a question's text alone, for each of several texts."""

    tokens: list[list[Tensor]]  # the question's token vectors, and then any nearest fact's
    nearest_facts: list[Fact | None]  # these are None unless the retrieval is `text`
    evidence: Evidence | None  # this is None unless the retrieval is `grounded`


class VqaModel(nn.Module):
    """A visual question answering model: frozen encoders, the MKGM retriever and MKGViLT."""

    training_features: Tensor  # the global feature of each training image, at unit length
    entity_vectors: Tensor  # a copy of the vectors that MKGM was trained to predict

    def __init__(self, name: str, config: ModelConfig, device: torch.device) -> None:
        super().__init__()
        self.name, self.config, self.device = name, config, device
        sizes = config.sizes
        self.network = Mkgvilt(config.recipe, sizes)
        self.mkgm = (
            Mkgm(sizes.text_width, config.dimension, config.relations) if config.index else None
        )
        features = torch.zeros(len(config.trained_images), sizes.channels)
        self.register_buffer("training_features", features)
        vectors = torch.zeros(len(config.entities), config.dimension)
        self.register_buffer("entity_vectors", vectors, persistent=bool(config.entities))
        # This caches the result of `_learned_vectors`, with the run that it is valid for.
        self._cached_vectors: tuple[str | None, EntityVectors] | None = None

    @classmethod
    def load(cls, file: ModelFile, device: torch.device) -> "VqaModel":
        """Load a model in evaluation mode, leaving torch's random generator as it was."""
        arrays, config = read_model(file)
        with torch.random.fork_rng([]):
            model = cls(file.name, config, device)
        model.load_state_dict({key: torch.from_numpy(array) for key, array in arrays.items()})
        model.network.to(device)
        return model.eval()

    def save(self, file: ModelFile) -> None:
        arrays = {key: tensor.cpu().numpy() for key, tensor in self.state_dict().items()}
        write_model(file, arrays, self.config)

    @cached_property
    def text_encoder(self) -> CachedTextEncoder:
        name = str(self.config.recipe.text_encoder)
        return CachedTextEncoder(name, self.device, self.config.commits["text"])

    @cached_property
    def backbone(self) -> Backbone:
        return Backbone(self.config.recipe.backbone, self.device, self.config.commits["backbone"])

    def retriever(self, database: Database) -> Retriever | None:
        """Return the model's retriever, or None if it was trained without retrieval.

        It searches the vector index while that is the one MKGM was trained on, and afterwards the
        model's own copy of the vectors.
        """
        if self.mkgm is None:
            return None
        space = list_spaces(database).get(self.config.recipe.space)
        search: Callable[[Floats], list[dict[str, float]]]
        if space and space.index == self.config.index:
            search = partial(nearest_entities, database, space)
        else:
            search = partial(self._learned_vectors(database, space).nearest, count=NEIGHBOURS)
        return Retriever(database, search, self.mkgm, self.text_encoder)

    def _learned_vectors(self, database: Database, space: Space | None) -> EntityVectors:
        """Return the space's current entities, in the coordinates that MKGM was trained on."""
        config, run = self.config, space.run if space else None
        if self._cached_vectors and self._cached_vectors[0] == run:
            return self._cached_vectors[1]
        learned = EntityVectors(config.entities, self.entity_vectors.numpy())
        if not config.entities:  # a model of format 1 has no copy
            learned = EntityVectors.from_index(database, str(config.index), config.dimension)
        if not learned.ids:
            raise NotFoundError(
                f"the vectors of the space {config.recipe.space!r} that the model {self.name!r} "
                f"learned are gone: run `medkg vqa train DIR --name {self.name}`"
            )
        if space:
            current = EntityVectors.from_index(database, space.index, space.dimension)
            learned = learned.extended_to(current)
        self._cached_vectors = run, learned
        return learned

    def text_inputs(self, database: Database, texts: Sequence[str]) -> TextInputs:
        """Encode the question texts, and retrieve facts for them in the recipe's way."""
        retriever, config = self.retriever(database), self.config
        tokens = [[vectors] for vectors in self.text_encoder.token_vectors(texts)]
        nearest_facts: list[Fact | None] = [None] * len(texts)
        evidence = None
        if retriever and config.recipe.retrieval == "text":
            nearest_facts = retriever.nearest_facts(texts)
            fact_texts = [fact_text(fact) if fact else "" for fact in nearest_facts]
            fact_tokens = self.text_encoder.token_vectors(fact_texts)
            tokens = [[*parts, added] for parts, added in zip(tokens, fact_tokens, strict=True)]
        elif retriever and config.visual_entities:
            evidence = retriever.evidence(texts, config.visual_entities)
        return TextInputs(tokens, nearest_facts, evidence)

    def image_similarity(self, features: Tensor) -> Tensor:
        """Return each image's cosine similarity to the nearest training image."""
        return (normalize(features[:, 0].float()) @ self.training_features.T).amax(1)

    @torch.no_grad()
    def answer(
        self,
        database: Database,
        features: Tensor,
        image_indices: Sequence[int],
        questions: Sequence[str],
        progress: Progress = silent,
    ) -> list[Answer]:
        """Answer each question i about the image with the features `features[image_indices[i]]`."""
        distinct_texts, text_indices = unique_with_inverse(questions)
        tokens, nearest_facts, evidence = self.text_inputs(database, distinct_texts)
        tokens = [tokens[index] for index in text_indices]
        if evidence:
            tail_probabilities = evidence.tail_probabilities
            match_features = evidence.match_features
        else:
            tail_probabilities = torch.zeros(len(distinct_texts), 0)
            match_features = torch.zeros(len(distinct_texts), 0, MATCH_FEATURES)
        match_logits = self.network.match_logits(match_features.to(self.device)).cpu()
        decoder = Decoder(self.config.answers, evidence, self.config.multi_answer)
        in_distribution = self.image_similarity(features) >= self.config.min_image_similarity
        answers: dict[int, Answer] = {}
        rows = group_into_rows(range(len(questions)), image_indices, self.config.recipe.joint)
        for batch in batch_rows(rows, 128):
            progress("Answering", len(answers), len(questions))
            batch_features = features[[image_indices[row[0]] for row in batch]].to(self.device)
            with autocast(self.device):
                logits = self.network(batch_features, pack(batch, tokens, self.device))
            logits = Logits(*(part.cpu() for part in vars(logits).values()))
            for position, i in enumerate(question for row in batch for question in row):
                text, image = text_indices[i], image_indices[i]
                candidates = decoder.candidates(
                    logits, position, tail_probabilities[text], match_logits[text]
                )
                reason = self._refusal(questions[i], tokens[i][0], bool(in_distribution[image]))
                if reason:
                    answers[i] = Answer(reason=reason, model=self.name)
                else:
                    answers[i] = self._calibrated_answer(candidates, nearest_facts[text])
        return [answers[i] for i in range(len(questions))]

    def _refusal(self, question: str, tokens: Tensor, in_distribution: bool) -> str | None:
        """Return the reason to decline the question, if there is one."""
        if not in_distribution:
            return _OUT_OF_DISTRIBUTION
        if len(tokens) >= MAX_TOKENS:
            return f"The question is too long: the model reads fewer than {MAX_TOKENS} tokens."
        if negated := sorted(negated_phrases(question) - {*self.config.negations}):
            return f"The model was not trained on the negation {negated[0]!r}: ask without it."
        return None

    def _calibrated_answer(self, candidates: list[Candidate], nearest_fact: Fact | None) -> Answer:
        best, *others = candidates
        slope, intercept = self.config.calibration
        confidence = 1 / (1 + math.exp(-slope * logit(best.probability) - intercept))
        # The alternatives share the remaining probability, and none may exceed the best answer.
        scale = min(
            (1 - confidence) / max(1 - best.probability, 1e-6), confidence / best.probability
        )
        alternatives = [
            {"answer": ", ".join(other.items), "confidence": other.probability * scale}
            for other in others
            if other.items and other.probability * scale >= 0.005
        ][:_MAX_ALTERNATIVES]
        if not best.items:
            return Answer(reason=_NO_FACT, alternatives=alternatives, model=self.name)
        ranked_facts = sorted(best.facts, key=lambda fact: -best.facts[fact])
        threshold = _MIN_FACT_SHARE * best.probability / len(best.items)
        cited_facts = [fact for fact in ranked_facts if best.facts[fact] >= threshold]
        return Answer(
            answer=", ".join(best.items),
            items=list(best.items),
            confidence=confidence,
            alternatives=alternatives,
            facts=[nearest_fact] if nearest_fact else cited_facts,
            model=self.name,
        )


def logit(probability: float) -> float:
    """Return the log-odds of a probability, which is first clipped away from 0 and 1."""
    probability = min(max(probability, 1e-4), 1 - 1e-4)
    return math.log(probability / (1 - probability))
