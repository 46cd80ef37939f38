"""Projects a space to two dimensions, by t-SNE on landmarks and interpolation for the rest."""

import hashlib
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from medkg.database.connection import Database
from medkg.database.entities import KIND_OF_N
from medkg.database.links import NAME_OF
from medkg.io.files import atomic_write
from medkg.progress import Progress
from medkg.spaces.store.registry import Space

MAX_POINTS, _LANDMARKS, _NEAREST = 20_000, 2000, 4
_KINDS = f"""
MATCH (n:Entity) WHERE n[$property] IS NOT NULL AND NOT n:Value RETURN {KIND_OF_N}, collect(n.id)
"""
_POINTS = f"""
UNWIND $ids AS id MATCH (n:Entity {{id: id}})
RETURN id, {NAME_OF.format("n")}, {KIND_OF_N},
       coalesce(COLLECT {{ MATCH (n)-[:HAS_SUPER_CLASS]->(c) RETURN toString(c.name) }}[0], ''),
       n[$property]
"""
_TEXTS = ["id", "name", "kind", "class"]
Floats = NDArray[np.float32]


@dataclass(frozen=True)
class Map:
    """The two-dimensional positions of a space's entities."""

    points: pd.DataFrame
    landmarks: Floats  # the unit vectors of the first points, which t-SNE laid out

    def place(self, vectors: Floats) -> Floats:
        """Return the positions of new vectors, as a weighted mean of their nearest landmarks'."""
        cosines = _unit(vectors) @ self.landmarks.T
        count = min(_NEAREST, len(self.landmarks))
        nearest = np.argpartition(-cosines, count - 1, axis=1)[:, :count]
        weights = (1.001 - np.take_along_axis(cosines, nearest, 1)) ** -2
        positions = self.points[["x", "y"]].to_numpy()[nearest]
        return np.asarray((weights[..., None] * positions).sum(1) / weights.sum(1, keepdims=True))


def map_of(database: Database, space: Space, progress: Progress) -> Map:
    """Return the space's map, which is cached in the home until the space serves another run."""
    name = hashlib.sha256(space.name.encode()).hexdigest()[:16]
    path = database.settings.medkg_home / "maps" / f"{name}_{space.served.checksum[:16]}.parquet"
    if not path.exists():
        progress("Drawing the map")
        drawn = _draw(database, space)
        path.parent.mkdir(parents=True, exist_ok=True)
        for old in path.parent.glob(f"{name}_*.parquet"):
            old.unlink(missing_ok=True)
        with atomic_write(path) as unfinished:
            drawn.points.assign(vector=pd.Series(list(drawn.landmarks))).to_parquet(unfinished)
    points = pd.read_parquet(path)
    return Map(points.drop(columns="vector"), np.stack(points["vector"].dropna().to_list()))


def _draw(database: Database, space: Space) -> Map:
    from sklearn.manifold import TSNE

    # Entities are sampled in inverse proportion to the root of their kind's size, so that rare
    # kinds are shown in full.
    random = np.random.default_rng(0)
    ranked: list[tuple[float, str]] = []
    for _, ids in sorted(map(tuple, database.read(_KINDS, property=space.index))):
        ranked += zip(random.random(len(ids)) * len(ids) ** 0.5, sorted(ids), strict=True)
    ids = [key for _, key in sorted(ranked)[:MAX_POINTS]]
    ids = [ids[i] for i in random.permutation(len(ids))]
    rows = database.read(_POINTS, ids=ids, property=space.index)
    points = pd.DataFrame([row[:4] for row in rows], columns=_TEXTS).assign(x=0.0, y=0.0)
    vectors = np.array([row[4] for row in rows], np.float32).reshape(-1, space.dimension)
    drawn, count = Map(points, _unit(vectors[:_LANDMARKS])), min(len(rows), _LANDMARKS)
    if count > 3:
        layout = TSNE(perplexity=min(30, (count - 1) / 3), max_iter=600, random_state=0)
        points.loc[: count - 1, ["x", "y"]] = layout.fit_transform(drawn.landmarks)
    if len(rows) > count:
        points.loc[count:, ["x", "y"]] = drawn.place(vectors[count:])
    return drawn


def _unit(vectors: Floats) -> Floats:
    return np.asarray(vectors / np.linalg.norm(vectors, axis=1, keepdims=True))
