"""Encodes SMILES with a pretrained transformer."""

import re
from collections.abc import Sequence
from functools import cached_property
from typing import Any

from medkg.embeddings.encoders.text import TextEncoder

_ATOM = re.compile(r"\[\d*(?:[A-Z][a-z]?|[bcnops]|se|as|te|\*)@*H?\d*[-+]*\d*\]|Br|Cl")
_TOKEN = re.compile(r"\[[^\]]*\]|Br|Cl|%\d\d|\S")


def drops_atoms(tokenizer: Any) -> bool:
    """Tell whether the vocabulary has atoms, such as `Cl`, that the tokenizer cannot read whole.

    ChemBERTa-2 is published so: it reads `Cl` as `C`, and both `[C@H]` and `[C@@H]` as `C`.
    """
    atoms = set(filter(_ATOM.fullmatch, tokenizer.get_vocab())) - {*tokenizer.all_special_tokens}
    return any(atom not in "".join(tokenizer.tokenize(atom)).replace("##", "") for atom in atoms)


def atom_token_ids(tokenizer: Any, smiles: str, max_tokens: int) -> list[int]:
    """Return a token id for each atom and bond, between the model's opening and closing tokens."""
    marks = tokenizer("")["input_ids"]
    tokens = _TOKEN.findall(smiles)[: max_tokens - len(marks)]
    return [*marks[:1], *tokenizer.convert_tokens_to_ids(tokens), *marks[1:]]


class SmilesEncoder(TextEncoder):
    """Tokenizes by atom where the model's own tokenizer would drop characters."""

    @cached_property
    def _by_atom(self) -> bool:
        return drops_atoms(self.pretrained.tokenizer)

    @property
    def revision(self) -> str:
        return super().revision + ", by atom" * self._by_atom

    def token_ids(self, contents: Sequence[str]) -> list[list[int]]:
        if not self._by_atom:
            return super().token_ids(contents)
        return [atom_token_ids(self.pretrained.tokenizer, text, self._tokens) for text in contents]
