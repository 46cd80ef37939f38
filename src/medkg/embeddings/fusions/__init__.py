"""The ways in which an entity's structure and content make one vector."""

from dataclasses import replace

from medkg.embeddings.data.triples import Ints, Mask
from medkg.embeddings.embedder import Embedder
from medkg.embeddings.fusions.joint import JointFusion, is_graph_of_records
from medkg.embeddings.fusions.learned import LearnedFusion
from medkg.embeddings.fusions.pooled import PooledFusion
from medkg.embeddings.fusions.split import SplitFusion, is_described_graph
from medkg.embeddings.models import MODEL_CLASSES
from medkg.embeddings.recipe import Recipe

FUSIONS: dict[str, type[Embedder]] = {
    "learned": LearnedFusion,
    "pooled": PooledFusion,
    "joint": JointFusion,
    "split": SplitFusion,
}


def with_fusion(recipe: Recipe, triples: Ints, carrying: Mask) -> Recipe:
    """The fusion that suits the graph, where the recipe leaves it open or there is no content."""
    if recipe.fusion == "pooled" or (recipe.fusion != "auto" and carrying.any()):
        return recipe
    if MODEL_CLASSES[recipe.base].sign < 0 and is_graph_of_records(triples, carrying):
        return replace(recipe, fusion="joint")
    if recipe.base == "rotate" and is_described_graph(triples, carrying):
        return replace(recipe, fusion="split")
    return replace(recipe, fusion="learned")
