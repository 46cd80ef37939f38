"""Checks the words around a name, so that a question is never answered as a simpler one.

A question is read as one entity and one relation. These checks find the words which that reading
would lose: a negation, the rest of a longer name, or a second thing that the question is about.
"""

import re
from collections.abc import Iterable
from dataclasses import dataclass

from medkg.database.links import Link
from medkg.graph_schema.kinds import Kind
from medkg.vqa.templates import question_templates, relation_nouns

CHINESE = re.compile("[\u4e00-\u9fff]")
_WORD = re.compile(r"[\u4e00-\u9fff]|[^\W_\u4e00-\u9fff]+")
_POSSESSIVE = re.compile(r"(?<=\w)['’]s\b")


def _word_set(text: str) -> frozenset[str]:
    return frozenset(text.split())


_ARTICLES = _word_set("a an the any some all its their my our each every")
_QUESTION_WORDS = _word_set("what which who whose where when why how")
_BE_OR_HAVE = _word_set("is are was were be been has have had")
_DO_OR_MODAL = _word_set("do does did can could should would will may might must")
_PRONOUNS = _word_set("i we you that someone one me us it this there they them")
_CONJUNCTIONS = _word_set("and or but versus vs than")
_PREPOSITIONS = _word_set(
    "about after against among as at before between by during for from in into of off on over "
    "through to under up upon via with within"
)
_REQUESTS = _word_set("classify explain find give list name please show tell")
_ADVERBS = _word_set("also commonly known mainly mostly normally often typically usually")
# Characters that start or end the Chinese words which stand next to a name in a question.
_CHINESE_PARTICLES = frozenset(
    "的是有么哪些吗呢在于了什怎如何会能可该应要问治疗预防得患起致属位传症功作不没"
)
FUNCTION_WORDS = _ARTICLES.union(
    *(_QUESTION_WORDS, _BE_OR_HAVE, _DO_OR_MODAL, _PRONOUNS, _CONJUNCTIONS, _PREPOSITIONS),
    *(_REQUESTS, _ADVERBS, _CHINESE_PARTICLES, ["if", "get"]),
)
_GENERAL_NOUNS = "drug human illness level molecule other people person sort thing"

_NEGATION = re.compile(
    r"\b(?:not|no|none|never|neither|nor|cannot|without|except|excluding|besides"
    r"|(?:other|rather) than|apart from|instead of|\w+n['’]t"
    r"|(?:is|are|was|do|does|did|has|have|ca|wo)nt)\b(?!-)"
    r"|(?<!有)没有|(?<!是)不是|不[包含在属能会]|除了",
    re.IGNORECASE,
)
# These words negate a question on the graph, but may just describe an image, as "unenhanced" does.
_IMPLIED_NEGATION = re.compile(
    r"\b(?:un\w+ed|non\w*|lack\w*|absen\w+|missing|outside|unlikely|independent\w*|irrelevant"
    r"|exclude\w*|fail\w* to|free (?:of|from)|least|rarely|seldom)\b|(.)[不没]\1|([不没无非未])",
    re.IGNORECASE,
)


def words_of(text: str) -> list[str]:
    """Split text into lower-case words, and Chinese into characters."""
    return _WORD.findall(_POSSESSIVE.sub("", text.lower()))


def base_forms(word: str) -> set[str]:
    """Return the word, and the stems that it would have as a plural or as a verb form."""
    forms = {word}
    if match := re.fullmatch(r"([a-z]{3,})(?:ing|ed)", word):
        forms |= {match[1], match[1] + "e"}
    elif re.fullmatch(r"[a-z]{2,}[^siu]s", word):
        forms |= {word[:-1], re.sub("ies$", "y", word), re.sub("(?<=[sxzh])es$", "", word)}
    return forms


def negated_phrases(question: str) -> set[str]:
    """Return each negation with the word after it, such as "not healthy"."""
    return {
        " ".join([match[0].lower(), *words_of(question[match.end() :])[:1]])
        for match in _NEGATION.finditer(question)
    }


def find_negation(text: str) -> str | None:
    """Return a word that negates a question on the graph. Chinese "X不X" only asks whether."""
    implied = (match[0] for match in _IMPLIED_NEGATION.finditer(text) if not match[1])
    if explicit := _NEGATION.search(re.sub(r"(.)[不没]\1", "", text)):
        return explicit[0]
    return next(implied, None)


class _InflectedWordSet:
    """A set of words that also holds their plurals and verb forms."""

    def __init__(self, words: Iterable[str]) -> None:
        self._forms = {
            form for word in words if not CHINESE.match(word) for form in base_forms(word)
        }

    def __contains__(self, word: str) -> bool:
        return not self._forms.isdisjoint(base_forms(word))


@dataclass(frozen=True)
class Vocabulary:
    """The words that occur in the question templates of a graph's relations."""

    known: _InflectedWordSet  # every word of the templates, and the nouns
    nouns: _InflectedWordSet  # what a question can ask for: "diseases", "symptoms"
    before_name: _InflectedWordSet  # words such as "involve" in "which pathways involve X?"
    after_name: _InflectedWordSet  # words such as "found" in "where is X found?"

    @classmethod
    def from_links(cls, links: Iterable[Link]) -> "Vocabulary":
        """Collect the words of the templates for these relations and directions."""
        kinds = {word for kind in Kind for word in words_of(kind.name)}
        nouns = {*_GENERAL_NOUNS.split(), *kinds}
        known, before, after = set[str](), set[str](), set[str]()
        for relation, outgoing in links:
            tail_nouns = set(words_of(" ".join(relation_nouns(relation))))
            nouns |= tail_nouns
            for template in question_templates(relation, outgoing):
                left, right = map(words_of, template.split("{}"))
                known.update(left, right)
                before.update(set(left[-1:]) - kinds)
                after.update(set(right[:1]) - (set() if left else tail_nouns))
                nouns.update(re.findall(r"which (?:\w+ )??(\w{4,}s) ", template))
        return cls(*map(_InflectedWordSet, (known | nouns, nouns, before, after)))

    def is_unknown(self, word: str) -> bool:
        """Tell whether a word is neither a function word nor in any template."""
        return word not in FUNCTION_WORDS and word not in self.known

    def divides_phrases(self, word: str) -> bool:
        """Tell whether a word is one that stands beside names, and seldom inside one."""
        return word in FUNCTION_WORDS or word in self.before_name or word in self.after_name

    def is_whole_name(self, left: list[str], right: list[str], kinds: set[str]) -> bool:
        """Tell whether the words beside a name belong to the question, and not to a longer name.

        "Hypertension" is not the whole name in "linked to portal hypertension". The entity's
        own kind may stand beside it, as in "the urea cycle pathway".
        """
        if left and left[-1] in kinds:
            left = left[:-1]
        if right and right[0] in kinds:
            right = right[1:]
        ends_here = not right or right[0] in FUNCTION_WORDS
        if left and left[-1] not in FUNCTION_WORDS and left[-1] not in self.before_name:
            return ends_here and self._ends_with_verb(left)
        return ends_here or self._starts_with_predicate(right, left)

    def _ends_with_verb(self, words: list[str]) -> bool:
        """Tell whether the last word stands where only a verb can: "which enzymes handle"."""
        *_, earlier, subject, verb = ["", "", *words]
        if subject == "to":
            return verb in self.known and not earlier.endswith("ed")
        if subject in _PRONOUNS or subject in _QUESTION_WORDS:
            return True
        # After a verb or a preposition, a noun starts a name: "what causes drug induced asthma".
        is_object = any(
            word in _PREPOSITIONS or (word in self.before_name and word not in FUNCTION_WORDS)
            for word in words[1:-1]
        )
        return subject in self.nouns and not is_object and verb.isalpha()

    def _starts_with_predicate(self, right: list[str], left: list[str]) -> bool:
        word, following = [*right, ""][:2]
        opener = next((earlier for earlier in reversed(left) if earlier not in _ARTICLES), "")
        if word in self.after_name:
            return True
        if opener in _DO_OR_MODAL and following not in _BE_OR_HAVE | _DO_OR_MODAL:
            return not following or following in FUNCTION_WORDS  # "why does X develop?"
        if opener in _BE_OR_HAVE and word.endswith(("ed", "able", "ible")):
            return True
        # "Pneumonia symptoms" asks for symptoms, but "linked to liver disease" names a disease.
        return word in self.nouns and opener not in _PREPOSITIONS and opener not in self.before_name

    def other_subject(self, left: list[str], right: list[str]) -> str | None:
        """Return a word that names something else: "pregnancy" in "gout in pregnancy"."""
        sides = [[word for word in side if word not in _ARTICLES] for side in (left, right)]
        if sides[0][-2:-1] and sides[0][-1] in _CONJUNCTIONS and self.is_unknown(sides[0][-2]):
            return sides[0][-2]
        for words, leads_to_name in zip(sides, (True, False), strict=True):
            for position, word in enumerate(words[1:], 1):
                previous = words[position - 1]
                takes_object = (
                    previous in _PREPOSITIONS | _CONJUNCTIONS
                    or (previous in self.before_name and previous not in FUNCTION_WORDS)
                    or (leads_to_name and previous in _BE_OR_HAVE | _DO_OR_MODAL and position == 1)
                )
                is_verb = (  # "to guard against X", "from catching X"
                    leads_to_name
                    and (word.endswith("ing") or previous == "to")
                    and not words[max(position - 2, 0)].endswith("ed")
                    and FUNCTION_WORDS.issuperset(words[position + 1 :])
                )
                if takes_object and not is_verb and self.is_unknown(word):
                    return word
        return None
