"""The scoring models, by the names in `recipe.MODELS`."""

from medkg.embeddings.models.base import Model
from medkg.embeddings.models.complex import ComplEx
from medkg.embeddings.models.distmult import DistMult
from medkg.embeddings.models.ermlp import ERMLP
from medkg.embeddings.models.nodepiece import NodePiece
from medkg.embeddings.models.pairre import PairRE
from medkg.embeddings.models.quate import QuatE
from medkg.embeddings.models.rotate import RotatE
from medkg.embeddings.models.simple import SimplE
from medkg.embeddings.models.transd import TransD
from medkg.embeddings.models.transe import TransE
from medkg.embeddings.models.transh import TransH
from medkg.embeddings.models.transr import TransR

__all__ = ["MODEL_CLASSES", "Model"]

MODEL_CLASSES: dict[str, type[Model]] = {
    "complex": ComplEx,
    "distmult": DistMult,
    "ermlp": ERMLP,
    "nodepiece": NodePiece,
    "pairre": PairRE,
    "quate": QuatE,
    "rotate": RotatE,
    "simple": SimplE,
    "transd": TransD,
    "transe": TransE,
    "transh": TransH,
    "transr": TransR,
}
