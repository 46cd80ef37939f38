"""Saves and loads a fitted cohort model."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, fields
from pathlib import Path

import numpy as np

from medkg.cohort.models.cross_validation import MODELS, Classifier
from medkg.cohort.statistics.reference_ranges import Matrix
from medkg.io.model_files import ModelFile

FORMAT_VERSION = 1
# Each array is stored under the name of its field, except for these.
_TENSOR_KEYS = {
    "batch_quantiles": "ranges",
    "gram": "products",
    "moments": "signals",
    "hyperparameters": "settings",
    "hidden_weights": "hidden",
    "hidden_bias": "bias",
    "output_weights": "output",
}


def model_file(home: Path, name: str) -> ModelFile:
    """Return the file of the cohort model called `name`, which need not exist yet."""
    return ModelFile(home, "cohort", name, FORMAT_VERSION, "medkg cohort fit")


@dataclass(frozen=True)
class ModelMetadata:
    """The metadata says what a model was fitted on. Its field names are the file's JSON keys."""

    recipe: str
    space: str  # the name of the embedding space
    index: str  # the space's vector index at the time, which changes when it is retrained in full
    compounds: Mapping[str, Sequence[str]]  # entity ids by compound key, in the model's order
    names: list[str]  # the compounds' names, in the same order
    batches: list[str]  # the names of the training batches


@dataclass(frozen=True)
class StoredModel:
    """A stored model is a classifier with everything else that scoring a new batch needs."""

    metadata: ModelMetadata
    classifier: Classifier
    batch_quantiles: Matrix  # [batches, quantiles, compounds]: the smoothed reference ranges
    control_scores: Matrix  # [compounds]: the mean normal score of the training controls

    def save(self, file: ModelFile) -> None:
        """Write the model, replacing whatever the file holds."""
        arrays = {
            field.name: getattr(self.classifier, field.name) for field in fields(self.classifier)
        }
        arrays |= {"batch_quantiles": self.batch_quantiles, "control_scores": self.control_scores}
        tensors = {
            _TENSOR_KEYS.get(name, name): np.array(array, order="C")
            for name, array in arrays.items()
        }
        file.save(tensors, asdict(self.metadata))

    @classmethod
    def load(cls, file: ModelFile) -> "StoredModel":
        """Read a model that `save` wrote."""
        tensors, values = file.load()
        metadata = ModelMetadata(*(values[field.name] for field in fields(ModelMetadata)))
        field_names = {key: name for name, key in _TENSOR_KEYS.items()}
        arrays = {field_names.get(key, key): tensor for key, tensor in tensors.items()}
        quantiles, control_scores = arrays.pop("batch_quantiles"), arrays.pop("control_scores")
        return cls(metadata, MODELS[metadata.recipe](**arrays), quantiles, control_scores)
