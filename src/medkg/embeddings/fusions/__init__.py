"""Each fusion is one way to combine an entity's structural embedding with its content."""

from dataclasses import replace

from medkg.embeddings.data.triples import Ints, Mask
from medkg.embeddings.fusions.base import Representation
from medkg.embeddings.fusions.joint import JointFusion, suits_joint_fusion
from medkg.embeddings.fusions.learned import LearnedFusion
from medkg.embeddings.fusions.pooled import PooledFusion
from medkg.embeddings.fusions.split import SplitFusion, suits_split_fusion
from medkg.embeddings.models import MODEL_CLASSES
from medkg.embeddings.recipe import Recipe

FUSIONS: dict[str, type[Representation]] = {
    "learned": LearnedFusion,
    "pooled": PooledFusion,
    "joint": JointFusion,
    "split": SplitFusion,
}


def choose_fusion(recipe: Recipe, triples: Ints, has_features: Mask) -> Recipe:
    """Choose the fusion that suits the graph, if the recipe says `auto` or there is no content."""
    if recipe.fusion == "pooled" or (recipe.fusion != "auto" and has_features.any()):
        return recipe
    if MODEL_CLASSES[recipe.base].sign < 0 and suits_joint_fusion(triples, has_features):
        return replace(recipe, fusion="joint")
    if recipe.base == "rotate" and suits_split_fusion(triples, has_features):
        return replace(recipe, fusion="split")
    return replace(recipe, fusion="learned")
