"""`medkg vqa train`: the space, the retriever, the answering network, and its calibration."""

import math
import random
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch.nn.functional import normalize

from medkg.database.connection import Database
from medkg.embeddings.devices import choose_device, repeatable, seeded
from medkg.embeddings.recipe import RunOptions
from medkg.errors import InputError
from medkg.io.images import content_hash
from medkg.io.model_files import ModelFile
from medkg.progress import Progress, timed
from medkg.results import Fact, VqaTraining
from medkg.spaces.store.registry import Space
from medkg.spaces.store.runs import Run
from medkg.vqa.recipe import ENGLISH_BERT, TEXT_ENCODERS, VqaRecipe
from medkg.vqa.retrieval.entity_vectors import EntityVectors
from medkg.vqa.retrieval.mkgm import Mkgm, generate_examples, train_mkgm
from medkg.vqa.retrieval.queries import facts_of_space
from medkg.vqa.retrieval.space import retrieval_space
from medkg.vqa.text.grammar import negated_phrases
from medkg.vqa.text_encoder import Words
from medkg.vqa.visual.data.annotations import Findings, read_findings
from medkg.vqa.visual.data.image_features import Backbone
from medkg.vqa.visual.data.questions import Key, Question, read_questions, split_file
from medkg.vqa.visual.metrics import score
from medkg.vqa.visual.model import Card, Model, distinct, logit
from medkg.vqa.visual.network.mkgvilt import Sizes
from medkg.vqa.visual.training.grounding import (
    Answered,
    Sights,
    choose_sights,
    question_examples,
    supporting_facts,
)
from medkg.vqa.visual.training.loop import TrainingSet, fit
from medkg.vqa.visual.training.targets import Targets

_HELD_OUT = 0.1  # of the training pictures, where there is no validation split
_RETRIEVER_SHARE = 0.25  # of a time limit
_SECONDS_A_VIEW = 30  # a short run would not see more views than this allows
_FAMILIAR_MARGIN = 0.15


def train(
    database: Database,
    folder: Path,
    file: ModelFile,
    language: str,
    recipe: VqaRecipe,
    options: RunOptions,
    progress: Progress,
) -> VqaTraining:
    if language not in TEXT_ENCODERS:
        raise InputError(f"unknown language {language!r}: use {' or '.join(TEXT_ENCODERS)}")
    if language != "en" and recipe.text_encoder == ENGLISH_BERT:
        raise InputError(f"{ENGLISH_BERT} reads only English: give a --text-encoder for {language}")
    device, home, limit = choose_device(options.device), file.home, options.time_limit
    recipe = replace(recipe, text_encoder=recipe.text_encoder or TEXT_ENCODERS[language])
    if limit:
        recipe = replace(recipe, views=min(recipe.views, math.ceil(limit / _SECONDS_A_VIEW)))
    questions, held_out = _splits(folder, language)
    paths, pictures = distinct([question.image for question in questions])
    held_paths, held_pictures = distinct([question.image for question in held_out])
    words, backbone = Words(str(recipe.text_encoder), device), Backbone(recipe.backbone, device)
    seconds: dict[str, float] = {}
    with timed(seconds, "encode"):
        word_width = words.tokens([questions[0].text])[0].shape[1]
        views = backbone.views(paths, recipe.views, home, progress)
        held_features = backbone.views(held_paths, 1, home, progress)[:, 0]
        grid = math.isqrt(backbone.shape[0] - 1)
        findings = read_findings(folder, paths if recipe.findings else [], recipe.views, grid)
    with timed(seconds, "space"):
        space = None
        if recipe.retrieval != "none":
            space = retrieval_space(database, folder, recipe.space, language, options, progress)
    answers = _answer_list(questions)
    several = any(len(key) > 1 for key in answers)
    with seeded(options.seed, device), repeatable(device), torch.enable_grad():
        with timed(seconds, "retriever"):
            mkgm, learned, sights = None, None, Sights([], [])
            support: list[list[Fact]] = []
            if space:
                facts = facts_of_space(database, space, language)
                sights, support = _ground(facts, questions, pictures, findings, several, words)
                examples = question_examples(questions, support)
                examples += generate_examples(facts, options.seed)
                share = limit and limit * _RETRIEVER_SHARE
                mkgm = train_mkgm(Run(home, space), words, examples, share, progress)
                dimension = space.dimension
                learned = EntityVectors.of_generation(database, space.index, dimension)
        sizes = Sizes(
            backbone.shape[1], word_width, len(answers), len(findings.labels), len(sights.ids)
        )
        card = Card(
            recipe=recipe if space else replace(recipe, retrieval="none"),
            sizes=sizes,
            language=language,
            commits={"text": words.encoder.pretrained.commit, "backbone": backbone.commit},
            answers=list(answers.values()),
            several=several,
            sights=sights.ids,
            trained_images=[content_hash(path) for path in paths],
            entities=learned.ids if learned else [],
            negations=sorted({found for q in questions for found in negated_phrases(q.text)}),
            **_retriever_fields(space, mkgm),
        )
        model = Model(file.name, card, device)
        model.mkgm, model.words, model.backbone = mkgm, words, backbone
        model.summaries.copy_(normalize(views[:, 0, 0].float()))
        if learned:
            model.entity_vectors.copy_(torch.from_numpy(learned.vectors))
        for label, place in enumerate(sights.of_label):
            if place >= 0:
                model.network.links[label, place] = 1
        with timed(seconds, "train"):
            wordings, own = distinct([question.text for question in questions])
            texts, _, evidence = model.retrieve(database, wordings)
            columns = {key: column for column, key in enumerate(answers)}
            data = TrainingSet(
                views,
                findings,
                pictures,
                texts=[texts[row] for row in own],
                answers=torch.tensor([columns[question.key] for question in questions]),
                wordings=torch.tensor(own),
                evidence=evidence,
                targets=Targets.of(questions, support, evidence, sizes.sights)
                if evidence
                else None,
            )
            share = limit and limit * (1 - _RETRIEVER_SHARE * bool(space))
            steps = fit(model.network, data, share, device, progress)
    with timed(seconds, "calibrate"):
        asked = [question.text for question in held_out]
        given = model.answer(database, held_features, held_pictures, asked, progress)
        right = [q.is_answered_by(a.items) for a, q in zip(given, held_out, strict=True)]
        card.calibration = _calibration([answer.confidence for answer in given], right)
        card.least_familiar = _least_familiar(model, held_features)
    previous = file.keep_copy()
    model.save(file)
    return VqaTraining(
        model=file.name,
        language=language,
        retrieval=card.recipe.retrieval,
        device=str(device),
        questions=len(questions),
        images=len(paths),
        steps=steps,
        validation=score(file.name, held_out, given),
        seconds=seconds,
        previous_model=previous,
    )


def _splits(folder: Path, language: str) -> tuple[list[Question], list[Question]]:
    """Questions with no answer are left out."""
    questions = [q for q in read_questions(folder, "train", language) if q.answers]
    if split_file(folder, "validate"):
        held_out = [q for q in read_questions(folder, "validate", language) if q.answers]
    else:
        paths = sorted({question.image for question in questions})
        held = set(random.Random(0).sample(paths, math.ceil(_HELD_OUT * len(paths))))
        held_out = [question for question in questions if question.image in held]
        questions = [question for question in questions if question.image not in held]
    if len(questions) < 2 or not held_out:
        raise InputError(
            f"{folder}: too few questions have an `answer`: training takes two, and validation "
            "one on another image"
        )
    return questions, held_out


def _answer_list(questions: Sequence[Question]) -> dict[Key, tuple[str, ...]]:
    """Each distinct answer, in its commonest spelling."""
    spellings: dict[Key, Counter[tuple[str, ...]]] = defaultdict(Counter)
    for question in questions:
        spellings[question.key][question.answers] += 1
    return {key: spellings[key].most_common(1)[0][0] for key in sorted(spellings)}


def _ground(
    facts: Sequence[Fact],
    questions: Sequence[Question],
    pictures: Sequence[int],
    findings: Findings,
    several: bool,
    words: Words,
) -> tuple[Sights, list[list[Fact]]]:
    if not facts:
        raise InputError(
            "the retrieval space holds no facts in this language: use --retrieval none"
        )
    labelled = {
        label: [q for q, picture in zip(questions, pictures, strict=True) if shown[picture]]
        for label, shown in zip(findings.labels, findings.present.T.tolist(), strict=True)
    }
    answered = Answered(facts, several)
    sights = choose_sights(facts, questions, labelled, answered, words)
    ids = set(sights.ids)
    visible = [fact for fact in facts if fact.head_id in ids]
    return sights, supporting_facts(questions, visible, answered, words)


def _retriever_fields(space: Space | None, mkgm: Mkgm | None) -> dict[str, Any]:
    if space and mkgm:
        dimension = space.dimension
        return {"index": space.index, "relations": mkgm.relations, "dimension": dimension}
    return {"index": None, "relations": [], "dimension": 0}


def _calibration(chances: Sequence[float], right: Sequence[bool]) -> list[float]:
    """Platt's scaling, drawn towards no change so that a few questions cannot mislead it."""
    from scipy.optimize import minimize

    logits, signs = np.array([logit(chance) for chance in chances]), 2 * np.array(right) - 1

    def loss(line: np.ndarray) -> float:
        misfit = np.logaddexp(0, -signs * (line[0] * logits + line[1])).sum()
        return float(misfit + 2 * (line[0] - 1) ** 2 + line[1] ** 2)

    return list(map(float, minimize(loss, [1.0, 0.0], bounds=[(0.05, 5), (-10, 10)]).x))


def _least_familiar(model: Model, held_features: torch.Tensor) -> float:
    """Somewhat below the likeness of any picture at hand to its nearest other."""
    among = (model.summaries @ model.summaries.T).fill_diagonal_(0).amax(1)
    likeness = torch.cat([model.familiarity(held_features), among])
    return float(likeness.quantile(0.005)) - _FAMILIAR_MARGIN
