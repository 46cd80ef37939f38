"""Defines the training settings, and their named presets. This module imports no torch."""

from dataclasses import dataclass, replace
from typing import Literal

from medkg.errors import InputError
from medkg.graph_schema import MODALITIES
from medkg.options import check_fields, preset

MODELS = (
    *("transe", "transh", "transr", "transd", "rotate", "pairre"),
    *("quate", "distmult", "simple", "ermlp", "nodepiece", "complex"),
)
MRI = "mri-"
MAX_DIMENSION = 4096  # the widest vector that Neo4j indexes


@dataclass(frozen=True)
class Recipe:
    """A recipe holds the settings of an embedding model and of its training.

    A setting that is None takes the default of the model and the fusion.

    Attributes:
        model: The scoring model, such as `rotate`. The prefix `mri-` adds the entities' content.
        dimension: The number of real numbers in an entity's vector.
        norm: Whether a distance model uses the L1 or the L2 norm.
        reciprocal: Whether head queries learn separate inverse relations.
        loss: The ranking loss, either sampled softmax or margin ranking.
        optimizer: Either Adagrad on the rows that a batch touches, or dense AdamW.
        learning_rate: The learning rate of the embedding tables.
        regularization: The weight of the L2 or N3 penalty.
        queries: The number of queries in a block, which is a part of a batch that shares its
            negatives.
        negatives: The number of candidates in a block beside its queries' answers.
        frequency_power: A query with n answers is drawn n to this power times in an epoch.
        epochs: The length of each of the two phases. With None, validation decides it.
        second_phase: Whether the second phase drops the contrastive loss.
        modalities: Which of `smiles`, `text` and `image` an `mri-` model uses.
        fusion: How structure and content are combined. With `auto`, the graph decides it.
        structure_dropout: The share of queries that are trained from their content alone.
        contrastive_weight: The weight of the contrastive loss.
        temperature: The temperature of the contrastive loss.
        contrastive_entities: The number of entities that each batch contrasts.
        smiles_encoder: Either `morgan`, or the name or folder of a Hugging Face model.
        text_encoder: The name or folder of a Hugging Face text model.
        image_encoder: The name or folder of a Hugging Face image model.
        smiles_tokens: The number of tokens at which a SMILES string is truncated.
        text_tokens: The number of tokens at which a text is truncated.
        pooling: Whether a transformer gives the mean of its token vectors or the first one.
    """

    model: str = "mri-rotate"
    dimension: int = 256
    norm: Literal[1, 2] = 2
    reciprocal: bool = True
    loss: Literal["softmax", "margin"] = "softmax"
    optimizer: Literal["adagrad", "adamw"] = "adagrad"
    learning_rate: float | None = None
    regularization: float | None = None
    queries: int | None = None
    negatives: int | None = None
    frequency_power: float | None = None
    epochs: float | None = None
    second_phase: bool = True
    modalities: tuple[str, ...] = MODALITIES
    fusion: Literal["auto", "joint", "split", "learned", "pooled"] = "auto"
    structure_dropout: float = 0.25
    contrastive_weight: float = 0.004
    temperature: float = 0.1
    contrastive_entities: int = 128
    smiles_encoder: str = "morgan"
    text_encoder: str = "sentence-transformers/all-MiniLM-L6-v2"
    image_encoder: str = "facebook/dinov2-small"
    smiles_tokens: int = 128
    text_tokens: int = 96
    pooling: Literal["mean", "first"] = "mean"

    def __post_init__(self) -> None:
        if self.base not in MODELS:
            raise InputError(
                f"unknown model {self.model!r}: use one of {', '.join(MODELS)}, "
                f"alone or after {MRI}"
            )
        if not 0 < self.dimension <= MAX_DIMENSION or self.dimension % 4:
            raise InputError(f"the dimension must be a multiple of 4, up to {MAX_DIMENSION}")
        if self.fusion == "split" and self.base != "rotate":
            raise InputError("split fusion needs the model mri-rotate")
        if unknown := set(self.modalities) - set(MODALITIES):
            raise InputError(f"unknown modality {unknown.pop()!r}: use {', '.join(MODALITIES)}")
        check_fields(self, positive=("epochs", "learning_rate", "queries", "temperature"))

    @property
    def base(self) -> str:
        """The name of the scoring model, without the `mri-` prefix."""
        return self.model.removeprefix(MRI)

    @property
    def used_modalities(self) -> tuple[str, ...]:
        """The modalities that the model reads, which are none without the `mri-` prefix."""
        return self.modalities if self.model.startswith(MRI) else ()


RECIPES = {
    "default": Recipe(),
    "paper": Recipe(
        norm=1,
        reciprocal=False,
        loss="margin",
        optimizer="adamw",
        learning_rate=1e-3,
        regularization=0.0,
        frequency_power=1.0,
        epochs=500,
        fusion="pooled",
        structure_dropout=0.0,
        contrastive_weight=1.0,
        smiles_encoder="DeepChem/ChemBERTa-77M-MLM",
        text_encoder="allenai/scibert_scivocab_uncased",
        image_encoder="microsoft/resnet-101",
        text_tokens=256,
        pooling="first",
    ),
}


def choose_recipe(recipe: str | Recipe, model: str | None = None) -> Recipe:
    """Return a recipe, given whole or by name, with its model replaced by `model` if given."""
    recipe = preset(RECIPES, recipe)
    if model:
        spelled = model.lower().replace("_", "-").replace("er-mlp", "ermlp")
        recipe = replace(recipe, model=spelled)
    return recipe


@dataclass(frozen=True)
class RunOptions:
    """These options say how to run a recipe. `time_limit` bounds the training, in seconds."""

    seed: int = 42
    time_limit: float | None = None
    device: str = "auto"

    def __post_init__(self) -> None:
        if not 0 <= self.seed < 1 << 31:
            raise InputError("the seed must be from 0 to 2147483647")
        if self.time_limit is not None and not self.time_limit > 0:
            raise InputError("the time limit must be above zero")
