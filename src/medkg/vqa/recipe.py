"""Defines the training settings of a VQA model and their presets, without importing torch."""

from dataclasses import dataclass
from typing import Literal

from medkg.errors import InputError
from medkg.options import check_fields

NO_BACKBONE = "pixels"
HEAD_WIDTH = 32  # the width of one attention head
ENGLISH_BERT = "google-bert/bert-base-uncased"
TEXT_ENCODERS = {
    "en": "sentence-transformers/all-MiniLM-L6-v2",
    "zh": "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2",
}


@dataclass(frozen=True)
class VqaRecipe:
    """The architecture and the training settings of a visual question answering model.

    `VQA_RECIPES` holds the presets `default` and `paper`.

    Attributes:
        backbone: The frozen image encoder, as a Hugging Face model's name or folder. With
            `pixels`, the network reads raw pixels instead.
        text_encoder: The frozen text encoder, as a Hugging Face model's name or folder. None
            chooses one by the language.
        retrieval: How the model uses the graph. `grounded` finds a fact's head in the image, and
            can answer with the fact itself. `text` appends the nearest fact to the question, as
            the paper does. `none` answers from the image alone.
        space: The name of the TransR space to retrieve from. It is created if it is missing.
        layer: The kind of transformer layer: the paper's `modified` one, the post-norm `standard`
            one, or the pre-norm one of `vit`.
        output_norm: The normalisation in the classifier: `batch`, `layer` or `none`.
        joint: Whether each question gets its own copy of the image's tokens, which then attend to
            the question too. Otherwise the questions on an image share them, which is faster.
        findings: Whether to learn from the training images' bounding boxes and masks.
        width: The hidden size of the transformer, a multiple of 32.
        depth: The number of transformer layers.
        grid: The number of image tokens along each side of the image.
        views: The number of versions of each training image: the original, and the rest with
            random affine and gamma augmentation.
        mixup: The α of mixup on the image features. Zero turns mixup off.
        dropout: The dropout probability.
        epochs: The number of passes over the training questions, which may be fractional.
        batch: The number of questions in a batch.
        learning_rate: The peak learning rate of AdamW.
        weight_decay: The weight decay of AdamW.
    """

    backbone: str = "facebook/dinov2-small"
    text_encoder: str | None = None
    retrieval: Literal["grounded", "text", "none"] = "grounded"
    space: str = "mkgm"
    layer: Literal["modified", "standard", "vit"] = "modified"
    output_norm: Literal["batch", "layer", "none"] = "batch"
    joint: bool = False
    findings: bool = True
    width: int = 192
    depth: int = 2
    grid: int = 4
    views: int = 8
    mixup: float = 0.1
    dropout: float = 0.1
    epochs: float = 30
    batch: int = 64
    learning_rate: float = 1e-3
    weight_decay: float = 0.05

    def __post_init__(self) -> None:
        sizes = ("width", "depth", "grid", "views", "epochs", "batch", "learning_rate")
        check_fields(self, positive=sizes)
        if self.width % HEAD_WIDTH:
            raise InputError(f"width must be a multiple of {HEAD_WIDTH}")


VQA_RECIPES = {
    "default": VqaRecipe(),
    "paper": VqaRecipe(
        backbone="microsoft/resnet-101",
        text_encoder=ENGLISH_BERT,
        retrieval="text",
        joint=True,
        findings=False,
        grid=7,
        views=1,
        mixup=0.2,
        dropout=0.0,
        epochs=1600,
        batch=128,
        learning_rate=1e-4,
        weight_decay=1e-3,
    ),
}
