"""This module normalises text so that different spellings of one name compare equal."""

import re
import unicodedata
from functools import lru_cache

# Symbols that change a name's meaning are kept, as in 1,2- and 12-, 3'- and 3-, or Na+ and Na.
_MEANINGFUL = re.compile(r"[^\W_]|[+<>%]|(?<=\d)'+|(?<=\d)[-,.:/ ](?= ?\d)|(?<=\()-(?=\))")
_LOOK_ALIKES = str.maketrans("\u2019\u2032\u2013\u2212\u2010", "''---")


@lru_cache(maxsize=4096)
def name_key(name: str) -> str:
    """Return a key that is equal for names that differ only in case, spacing or punctuation."""
    folded = unicodedata.normalize("NFKC", name).casefold().translate(_LOOK_ALIKES)
    folded = " ".join(folded.split())
    return "".join(_MEANINGFUL.findall(folded)) or folded
