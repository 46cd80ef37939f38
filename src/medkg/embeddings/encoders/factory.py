"""Builds the encoder that a recipe names for a modality."""

from collections.abc import Callable
from pathlib import Path

import torch

from medkg.embeddings.encoders.base import Encoder
from medkg.embeddings.encoders.image import ImageEncoder
from medkg.embeddings.encoders.morgan import Morgan
from medkg.embeddings.encoders.smiles import SmilesEncoder
from medkg.embeddings.encoders.text import TextEncoder
from medkg.embeddings.recipe import Recipe
from medkg.errors import TrainingError


def encoder_for(
    modality: str,
    recipe: Recipe,
    device: torch.device,
    locate_image: Callable[[str], Path],
    revision: str | None = None,
) -> Encoder:
    """Return the encoder. Given the `revision` of a run, any other revision is an error."""
    commit = revision and revision.partition(" ")[0]
    encoder: Encoder
    if modality == "image":
        encoder = ImageEncoder(recipe.image_encoder, locate_image, device, commit)
    elif modality == "text":
        encoder = TextEncoder(
            recipe.text_encoder, recipe.text_tokens, recipe.pooling, device, commit
        )
    elif recipe.smiles_encoder == Morgan.name:
        encoder = Morgan(stereo=revision != Morgan.WITHOUT_STEREO)
    else:
        name, tokens = recipe.smiles_encoder, recipe.smiles_tokens
        encoder = SmilesEncoder(name, tokens, recipe.pooling, device, commit)
    if revision and encoder.revision != revision:
        raise TrainingError(f"the encoder {encoder.name!r} has changed: run `medkg embed` again")
    return encoder
