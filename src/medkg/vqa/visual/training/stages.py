"""Trains a model's retriever, builds the model around it, and trains the answering network.

All three stages draw from torch's global random generator, so their order affects the result.
"""

from dataclasses import dataclass, replace

import torch
from torch.nn.functional import normalize

from medkg.database.connection import Database
from medkg.embeddings.recipe import RunOptions
from medkg.io.images import content_hash
from medkg.progress import Progress
from medkg.spaces.store.registry import Space
from medkg.spaces.store.runs import Run
from medkg.vqa.model_file import ModelConfig, NetworkSizes
from medkg.vqa.recipe import VqaRecipe
from medkg.vqa.retrieval.entity_vectors import EntityVectors
from medkg.vqa.retrieval.mkgm import Mkgm, generate_examples, train_mkgm
from medkg.vqa.retrieval.queries import facts_of_space
from medkg.vqa.text.grammar import negated_phrases
from medkg.vqa.visual.data.batching import unique_with_inverse
from medkg.vqa.visual.data.dataset import EncodedDataset
from medkg.vqa.visual.model import VqaModel
from medkg.vqa.visual.training.grounding import Grounding, ground_dataset, question_examples
from medkg.vqa.visual.training.loop import TrainingSet, fit
from medkg.vqa.visual.training.targets import Targets

_RETRIEVER_TIME_SHARE = 0.25  # the network gets the rest of a time limit


@dataclass(frozen=True)
class TrainedRetriever:
    """A trained MKGM, with the space and the grounding that it was trained on."""

    mkgm: Mkgm
    space: Space
    entity_vectors: EntityVectors
    grounding: Grounding


def train_retriever(
    database: Database,
    space: Space,
    dataset: EncodedDataset,
    options: RunOptions,
    progress: Progress,
) -> TrainedRetriever:
    """Train MKGM on the dataset's questions, and on questions generated from the space's facts."""
    facts = facts_of_space(database, space, dataset.language)
    grounding = ground_dataset(dataset, facts)
    examples = question_examples(dataset.training.questions, grounding.supporting_facts)
    examples += generate_examples(facts, options.seed)
    time_limit = options.time_limit and options.time_limit * _RETRIEVER_TIME_SHARE
    run = Run(database.settings.medkg_home, space)
    mkgm = train_mkgm(run, dataset.text_encoder, examples, time_limit, progress)
    entity_vectors = EntityVectors.from_index(database, space.index, space.dimension)
    return TrainedRetriever(mkgm, space, entity_vectors, grounding)


def build_model(
    name: str,
    recipe: VqaRecipe,
    dataset: EncodedDataset,
    retriever: TrainedRetriever | None,
    device: torch.device,
) -> VqaModel:
    """Return a model with the dataset's encoders, the retriever, and an untrained network."""
    model = VqaModel(name, _model_config(recipe, dataset, retriever), device)
    model.text_encoder, model.backbone = dataset.text_encoder, dataset.backbone
    model.training_features.copy_(normalize(dataset.training.features[:, 0, 0].float()))
    if retriever:
        model.mkgm = retriever.mkgm
        model.entity_vectors.copy_(torch.from_numpy(retriever.entity_vectors.vectors))
        for label, entity in retriever.grounding.label_to_entity.items():
            model.network.label_to_entity[label, entity] = 1
    return model


def train_network(
    database: Database,
    model: VqaModel,
    dataset: EncodedDataset,
    retriever: TrainedRetriever | None,
    options: RunOptions,
    progress: Progress,
) -> int:
    """Train the model's answering network, and return the number of optimizer steps."""
    questions = dataset.training.questions
    distinct_texts, text_indices = unique_with_inverse([question.text for question in questions])
    tokens, _, evidence = model.text_inputs(database, distinct_texts)
    classes = {key: index for index, key in enumerate(dataset.answers)}
    targets = None
    if retriever and evidence:
        targets = Targets.from_grounding(questions, retriever.grounding, evidence)
    data = TrainingSet(
        features=dataset.training.features,
        findings=dataset.findings,
        image_indices=dataset.training.image_indices,
        tokens=[tokens[index] for index in text_indices],
        answers=torch.tensor([classes[question.key] for question in questions]),
        text_indices=torch.tensor(text_indices),
        evidence=evidence,
        targets=targets,
    )
    time_share = 1 - _RETRIEVER_TIME_SHARE if retriever else 1
    time_limit = options.time_limit and options.time_limit * time_share
    return fit(model.network, data, time_limit, model.device, progress)


def _model_config(
    recipe: VqaRecipe, dataset: EncodedDataset, retriever: TrainedRetriever | None
) -> ModelConfig:
    visual_entities = retriever.grounding.visual_entities if retriever else []
    questions = dataset.training.questions
    return ModelConfig(
        recipe=recipe if retriever else replace(recipe, retrieval="none"),
        sizes=NetworkSizes(
            channels=dataset.backbone.shape[1],
            text_width=dataset.text_width,
            answers=len(dataset.answers),
            labels=len(dataset.findings.labels),
            visual_entities=len(visual_entities),
        ),
        language=dataset.language,
        commits={
            "text": dataset.text_encoder.encoder.pretrained.commit,
            "backbone": dataset.backbone.commit,
        },
        answers=list(dataset.answers.values()),
        multi_answer=dataset.multi_answer,
        visual_entities=visual_entities,
        trained_images=[content_hash(path) for path in dataset.training.image_paths],
        index=retriever.space.index if retriever else None,
        relations=retriever.mkgm.relations if retriever else [],
        dimension=retriever.space.dimension if retriever else 0,
        entities=retriever.entity_vectors.ids if retriever else [],
        negations=sorted({phrase for q in questions for phrase in negated_phrases(q.text)}),
    )
