"""Each module here defines one scoring model, and has the name that `recipe.MODELS` lists."""

from importlib import import_module

from medkg.embeddings.models.base import Model
from medkg.embeddings.recipe import MODELS

__all__ = ["MODEL_CLASSES", "Model"]


def _model_class(name: str) -> type[Model]:
    members = vars(import_module(f"{__name__}.{name}"))
    (found,) = (value for key, value in members.items() if key.lower() == name)
    assert isinstance(found, type) and issubclass(found, Model)
    return found


MODEL_CLASSES = {name: _model_class(name) for name in MODELS}
