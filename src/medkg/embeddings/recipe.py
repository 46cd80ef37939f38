"""Training options. A recipe is a preset of them; this module loads no torch."""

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
    """What to train, and how. None leaves a value to the model."""

    model: str = "mri-rotate"
    dimension: int = 256  # real numbers in an entity's vector
    norm: Literal[1, 2] = 2  # of the distance, in models that have one
    reciprocal: bool = True  # head queries learn relations of their own
    loss: Literal["softmax", "margin"] = "softmax"
    optimizer: Literal["adagrad", "adamw"] = "adagrad"
    learning_rate: float | None = None
    regularization: float | None = None
    queries: int | None = None  # in a block of a batch
    negatives: int | None = None  # entities in a block beside its queries' answers
    frequency_power: float | None = None  # a query with n answers is drawn n ** this times an epoch
    epochs: float | None = None  # of each phase; None stops on validation
    second_phase: bool = True  # False keeps the contrastive loss to the end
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
        return self.model.removeprefix(MRI)

    @property
    def used_modalities(self) -> tuple[str, ...]:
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
    recipe = preset(RECIPES, recipe)
    if model:
        spelled = model.lower().replace("_", "-").replace("er-mlp", "ermlp")
        recipe = replace(recipe, model=spelled)
    return recipe


@dataclass(frozen=True)
class RunOptions:
    """How to run a recipe. `time_limit` bounds the training, in seconds."""

    seed: int = 42
    time_limit: float | None = None
    device: str = "auto"

    def __post_init__(self) -> None:
        if not 0 <= self.seed < 1 << 31:
            raise InputError("the seed must be from 0 to 2147483647")
        if self.time_limit is not None and not self.time_limit > 0:
            raise InputError("the time limit must be above zero")
