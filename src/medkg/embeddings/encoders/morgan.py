"""Encodes molecules as Morgan count fingerprints."""

from collections.abc import Sequence

import numpy as np

from medkg.embeddings.encoders.base import Encoder, Vector

_STEREO_WEIGHT = 0.25  # this separates stereoisomers, yet leaves them near each other


class Morgan(Encoder):
    """Encodes a molecule as the log counts of its fragments of radius 2, folded to 1,024.

    Fragments with a stereocentre or a cis or trans bond count once more, with their configuration.
    """

    name = "morgan"
    WITHOUT_STEREO = "radius 2, 1024 counts"  # the revision of runs up to format 3

    def __init__(self, stereo: bool = True) -> None:
        self._stereo = stereo

    @property
    def revision(self) -> str:
        return self.WITHOUT_STEREO + ", stereo" * self._stereo

    def encode(self, contents: Sequence[str]) -> list[Vector | None]:
        from rdkit import Chem, rdBase
        from rdkit.Chem.rdFingerprintGenerator import GetMorganGenerator

        plain = GetMorganGenerator(radius=2, fpSize=1024)
        chiral = GetMorganGenerator(radius=2, fpSize=1024, includeChirality=True)

        def fingerprint(smiles: str) -> Vector | None:
            # RDKit reads what follows a space as a title, and would take "C is a gas" for methane.
            if len(smiles.partition(" |")[0].split()) != 1:
                return None
            if (molecule := Chem.MolFromSmiles(smiles)) is None:
                return None
            vector = np.log1p(plain.GetCountFingerprintAsNumPy(molecule))
            if self._stereo and any(mark in smiles for mark in "@/\\"):
                configured = np.log1p(chiral.GetCountFingerprintAsNumPy(molecule))
                vector += _STEREO_WEIGHT * (configured - vector).clip(0)
            return np.asarray(vector, np.float16)

        with rdBase.BlockLogs():
            return list(map(fingerprint, contents))
