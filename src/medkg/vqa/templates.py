"""Lists the question templates of each relation, in which `{}` stands for an entity's name."""

from functools import cache

# These templates are filled with each noun of a relation.
_HEAD_NOUN_TEMPLATES = ("what is the {noun} of {}?", "which {noun} does {} have?", "{} {noun}")
_TAIL_NOUN_TEMPLATES = ("what has {} as its {noun}?", "whose {noun} is {}?")

# A relation has three lists, whose items are separated by "|": the nouns for its tails, the
# templates that name its head, and the templates that name its tail.
_FUNCTION = (
    "function|effect|purpose|role",
    "what does {} do?|what is {} used for?|what is {} responsible for?|why do we need {}?",
    "which organ can {}?|which organ is used for {}?|which organ {}?|what is responsible for {}?",
)
_CLASS = (
    "chemical class|chemical family",
    "what kind of compound is {}?|what type of molecule is {}?|how is {} classified?",
    "which compounds are {}?|which metabolites belong to the class {}?",
)
_DEFINITION = (
    "definition|description|meaning",
    "what is {}?|what are {}?|describe {}|define {}|tell me about {}|explain what {} is",
    "what is described as {}?",
)
_TEMPLATES = {
    "HAS_SYMPTOM": (
        "symptoms|signs|clinical manifestations|complaints",
        "how does {} present?|what do patients with {} feel?|how can I tell if I have {}?"
        "|what symptoms does {} cause?|what problems accompany {}?",
        "which diseases cause {}?|which disease presents with {}?|what could {} be a sign of?",
    ),
    "HAS_CAUSE": (
        "cause|etiology|origin|risk factors",
        "what causes {}?|why do people get {}?|what leads to {}?|what is {} due to?",
        "which diseases are caused by {}?|what can {} lead to?|what does {} cause?",
    ),
    "HAS_TREATMENT": (
        "treatment|therapy|cure",
        "how is {} treated?|how to treat {}?|how do doctors manage {}?|what helps against {}?",
        "which diseases are treated with {}?|what is {} used to treat?",
    ),
    "HAS_PREVENTION": (
        "prevention|precautions",
        "how to prevent {}?|how can {} be avoided?|how do I lower my risk of {}?"
        "|how to protect against {}?|how do I avoid getting {}?",
        "which diseases are prevented by {}?",
    ),
    "HAS_LOCATION": (
        "location|site",
        "where does {} occur?|which organ does {} affect?|in which part of the body is {}?",
        "which diseases affect {}?|which diseases occur in {}?|what are the diseases of {}?",
    ),
    "HAS_POSITION": ("position|location", "where is {}?|where in the body is {} located?", ""),
    "HAS_INFECTIVITY": (
        "infectivity",
        "is {} contagious?|is {} infectious?|can I catch {} from someone?"
        "|can {} spread to other people?",
        "which diseases are {}?",
    ),
    "HAS_ROUTE_OF_TRANSMISSION": (
        "route of transmission",
        "how does {} spread?|how is {} transmitted?",
        "which diseases are spread by {}?",
    ),
    "HAS_SUSCEPTIBLE_POPULATION": (
        "susceptible population|risk group",
        "who gets {}?|who is most at risk of {}?|which people are prone to {}?",
        "which diseases are common in {}?",
    ),
    "HAS_FUNCTION": _FUNCTION,
    "HAS_EFFECT": _FUNCTION,
    "HAS_DEFINITION": _DEFINITION,
    "HAS_DESCRIPTION": _DEFINITION,
    "HAS_COMPONENT": ("components|parts", "what is {} made of?|what does {} consist of?", ""),
    "HAS_CLASSIFICATION": ("types|classification", "what kinds of {} are there?", ""),
    "HAS_ALIAS": ("alias|other name", "what else is {} called?", ""),
    "HAS_LENGTH": ("length", "how long is {}?", ""),
    "HAS_SIZE": ("size", "how big is {}?", ""),
    "HAS_WEIGHT": ("weight", "how heavy is {}?", ""),
    "HAS_SHAPE": ("shape", "what does {} look like?", ""),
    "BELONGS_TO": (
        "body system|organ system",
        "which system does {} belong to?|what is {} part of?",
        "which organs belong to {}?|which organs are part of {}?|what makes up {}?"
        "|which structures belong to {}?",
    ),
    "HAS_DISEASE": (
        "associated diseases",
        "which diseases are linked to {}?|in which conditions is {} involved?"
        "|what is {} a biomarker of?",
        "which metabolites are associated with {}?|which compounds are linked to {}?"
        "|what are the biomarkers of {}?",
    ),
    "UPREGULATED_IN": (
        "",
        "in which diseases is {} elevated?|when is {} high?|in what is {} upregulated?",
        "which metabolites are elevated in {}?|what is increased in {}?"
        "|which compounds are upregulated in {}?",
    ),
    "DOWNREGULATED_IN": (
        "",
        "in which diseases is {} reduced?|when is {} low?|in what is {} downregulated?",
        "which metabolites are reduced in {}?|what is decreased in {}?"
        "|which compounds are downregulated in {}?",
    ),
    "HAS_PATHWAY": (
        "pathways",
        "which metabolic pathways involve {}?|in which pathways does {} take part?",
        "which metabolites take part in {}?|which compounds are in the pathway {}?",
    ),
    "HAS_PROTEIN": (
        "proteins|enzymes|transporters",
        "which enzymes act on {}?|which proteins interact with {}?",
        "which metabolites does {} act on?|what are the substrates of {}?",
    ),
    "HAS_BIOSPECIMEN_LOCATION": (
        "biospecimens",
        "in which body fluids is {} found?|in which samples can {} be detected?|where is {} found?",
        "which metabolites are found in {}?|which compounds can be detected in {}?",
    ),
    "HAS_TISSUE_LOCATION": (
        "tissue location",
        "in which tissues is {} found?|which organs contain {}?",
        "which metabolites are found in {}?|which compounds does {} tissue contain?",
    ),
    "HAS_CELLULAR_LOCATION": (
        "cellular location",
        "where in the cell is {} found?|which organelles contain {}?",
        "which metabolites are found in {}?",
    ),
    "HAS_ROLE": ("role|biological function", "what does {} do?|what is {} used for?", ""),
    "HAS_CLASS": _CLASS,
    "HAS_SUB_CLASS": ("subclass", "which subclass does {} belong to?", _CLASS[2]),
    "HAS_SUPER_CLASS": ("superclass", "which superclass does {} belong to?", _CLASS[2]),
    "HAS_GENE": ("gene", "which gene encodes {}?", "which protein does {} encode?"),
}


def relation_words(relation: str) -> str:
    """Return a relation's name as plain words, such as "has symptom"."""
    return relation.lower().replace("_", " ").replace("{", "").replace("}", "")


def relation_nouns(relation: str) -> list[str]:
    """Return the nouns for a relation's tails, such as "symptoms" and "signs"."""
    if relation in _TEMPLATES:
        return list(filter(None, _TEMPLATES[relation][0].split("|")))
    words = relation_words(relation)
    return [words.removeprefix("has ")] if words.startswith("has ") else []


@cache
def question_templates(relation: str, outgoing: bool) -> tuple[str, ...]:
    """Return the templates that name a relation's head if `outgoing`, and otherwise its tail.

    The templates of a relation that is not listed here are built from its name.
    """
    words = relation_words(relation)
    if relation in _TEMPLATES:
        _, naming_head, naming_tail = _TEMPLATES[relation]
    elif words.startswith("has "):
        naming_head, naming_tail = "", ""
    else:
        naming_head = f"what does {{}} {words.removesuffix('s')}?|{{}} {words} what?"
        naming_head += f"|what is {{}} {words}?"
        naming_tail = f"what {words} {{}}?|which ones {words} {{}}?|what is {words} {{}}?"
    noun_templates = _HEAD_NOUN_TEMPLATES if outgoing else _TAIL_NOUN_TEMPLATES
    with_nouns = [
        template.replace("{noun}", noun)
        for noun in relation_nouns(relation)
        for template in noun_templates
    ]
    return (*with_nouns, *filter(None, (naming_head if outgoing else naming_tail).split("|")))
