"""Options of the answering model. A recipe is a preset of them; this module loads no torch."""

from dataclasses import dataclass
from typing import Literal

from medkg.errors import InputError
from medkg.options import check_fields

NO_BACKBONE = "pixels"
HEAD_WIDTH = 32
ENGLISH_BERT = "google-bert/bert-base-uncased"
TEXT_ENCODERS = {
    "en": "sentence-transformers/all-MiniLM-L6-v2",
    "zh": "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2",
}


@dataclass(frozen=True)
class VqaRecipe:
    """`retrieval`: `text` feeds the nearest fact's words to the layers, as the paper does;
    `grounded` finds the fact's head in the picture, and can answer with the fact itself.
    """

    backbone: str = "facebook/dinov2-small"
    text_encoder: str | None = None  # None chooses by the language
    retrieval: Literal["grounded", "text", "none"] = "grounded"
    space: str = "mkgm"
    layer: Literal["modified", "standard", "vit"] = "modified"
    output_norm: Literal["batch", "layer", "none"] = "batch"
    joint: bool = False  # each question has its own copy of the image's tokens, which see it too
    findings: bool = True  # learn from the training images' boxes and masks
    width: int = 192
    depth: int = 2
    grid: int = 4  # the image's tokens, along a side
    views: int = 8  # of each training image: itself, and copies a little moved and shaded
    mixup: float = 0.1  # α
    dropout: float = 0.1
    epochs: float = 30
    batch: int = 64  # questions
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
