"""Scores questions with no image: `python -m benchmarks.text_questions [validate|test]`.

The templates are model-written, and none is among those that medkg knows. The entities are new
to MKGM: they are held out of SLAKE's, or come from hmdb25k, which its space does not hold.
"""

import random
import statistics
import sys
import time
import zlib
from unittest.mock import patch

import medkg
from benchmarks.common import data_folder, hmdb25k_graph, report
from medkg.vqa.templates import question_templates
from medkg.vqa.visual.training import stages

# A key is a relation and whether the head is named. Validation uses the templates at even
# positions, and the test those at odd ones.
TEMPLATES = {
    ("HAS_SYMPTOM", True): "What complaints come with {}?|How would I recognise {}?|List the signs seen in {}.|What does someone suffering from {} experience?",
    ("HAS_CAUSE", True): "What brings on {}?|Why does {} develop?|What triggers {}?|What is the reason for {}?",
    ("HAS_TREATMENT", True): "What can be done to cure {}?|Which therapies are used for {}?|What is the remedy for {}?|How should a patient with {} be cared for?",
    ("HAS_PREVENTION", True): "How do I keep from getting {}?|What can I do to guard against {}?|Ways to ward off {}?|Can {} be prevented?",
    ("HAS_LOCATION", True): "Which body part is hit by {}?|What organ is involved in {}?|Where in the body does {} arise?|Whereabouts is {} located?",
    ("HAS_INFECTIVITY", True): "Can {} be passed on to others?|Is {} communicable?|Could I infect others with {}?|Is {} a transmissible illness?",
    ("HAS_FUNCTION", True): "What job does the {} perform?|What is the {} for?|What task has the {}?|What purpose does the {} serve?",
    ("BELONGS_TO", True): "The {} is a member of which system?|What larger system includes the {}?|Under which system does the {} fall?|To what body system is the {} assigned?",
    ("BELONGS_TO", False): "Name the organs in the {}.|What organs does the {} include?|Which structures form the {}?|List the members of the {}.",
    ("HAS_DISEASE", True): "Which disorders go along with {}?|What illnesses have been tied to {}?|In what diseases does {} play a part?|Name conditions related to {}.",
    ("HAS_DISEASE", False): "Which molecules are tied to {}?|Name metabolites related to {}.|What metabolic markers point to {}?|Which small molecules change in {}?",
    ("HAS_PROTEIN", True): "Which enzymes handle {}?|What proteins bind {}?|Name the enzymes that process {}.|{} is metabolised by which enzymes?",
    ("HAS_PATHWAY", True): "Which metabolic routes use {}?|What pathways is {} in?|Name the pathways featuring {}.|{} belongs to which biochemical pathways?",
    ("HAS_BIOSPECIMEN_LOCATION", True): "Which biofluids contain {}?|In what specimens has {} been measured?|What fluids carry {}?|Which sample types show {}?",
    ("HAS_CLASS", True): "What class of chemicals is {} in?|Which family of compounds includes {}?|Chemically, what sort of thing is {}?|Classify {}.",
}  # fmt: skip
OFF_TOPIC = (
    "How much does {} cost?|Who discovered {}?|Write a poem about {}.|Which films feature {}?"
)
ENTITIES = """
MATCH (h:Entity)-[r]->(t:Entity) WHERE type(r) = $relation AND coalesce(h.language, 'en') = 'en'
WITH CASE WHEN $outgoing THEN h ELSE t END AS n, h WHERE NOT h:Finding
RETURN DISTINCT n.id AS id, n.name AS name ORDER BY id
"""


def is_held_out(key: str) -> bool:
    return zlib.crc32(key.encode()) % 4 == 0


def train_without_held_out(kg) -> None:
    """Train a retriever that never sees the held-out entities, inside a minimal model."""
    generate = stages.generate_examples

    def generated_examples(facts, seed):
        return [e for e in generate(facts, seed) if not any(map(is_held_out, e.entities))]

    def dataset_examples(*arguments, real=stages.question_examples):
        return [e for e in real(*arguments) if not any(map(is_held_out, e.entities))]

    minimal = medkg.VqaRecipe(backbone="pixels", findings=False, views=1, width=32, epochs=0.01)
    with (
        patch.object(stages, "generate_examples", generated_examples),
        patch.object(stages, "question_examples", dataset_examples),
    ):
        kg.vqa.train(data_folder() / "slake", name="retriever", recipe=minimal)


def main(split: str) -> None:
    half, rng, results, seconds, names = int(split == "test"), random.Random(split), [], [], []
    wrong = []
    with hmdb25k_graph() as kg:
        if "retriever" not in kg.vqa.models():
            train_without_held_out(kg)
        for (relation, outgoing), templates in TEMPLATES.items():
            entities = kg.cypher(ENTITIES, {"relation": relation, "outgoing": outgoing})
            entities = [row for row in entities.itertuples() if is_held_out(row.id)]
            for template in templates.split("|")[half::2]:
                assert template.lower() not in question_templates(relation, outgoing)
                right = []
                for row in rng.sample(entities, min(10, len(entities))):
                    started = time.perf_counter()
                    answer = kg.vqa.ask(template.format(row.name), name="retriever")
                    seconds.append(time.perf_counter() - started)
                    first = answer.facts[0] if answer.facts else medkg.Fact(*[""] * 5)
                    named = first.head if outgoing else first.tail
                    right.append((first.relation, named.lower()) == (relation, row.name.lower()))
                    results.append((right[-1], answer.confidence))
                    wrong.append(bool(answer.facts) and not right[-1])
                    names.append(row.name)
                    if split == "validate" and not right[-1] and right.count(False) < 3:
                        print("   ", template.format(row.name), "->", answer.reason or first)
        report(
            f"The right fact first, of {len(results)}",
            statistics.mean(r for r, _ in results),
            at_least=0.9,
        )
        report("  Answered with a wrong fact first", statistics.mean(wrong))
        report("  Mean confidence", statistics.mean(confidence for _, confidence in results))
        unanswerable = [
            f.format(name) for f in OFF_TOPIC.split("|") for name in rng.sample(names, 10)
        ]
        refused = [kg.vqa.ask(text, name="retriever").answer is None for text in unanswerable]
        report("  Questions on other matters that it declines", statistics.mean(refused))
        report("  A warm answer, ms (median)", 1000 * statistics.median(seconds), at_most=300)


if __name__ == "__main__":
    main(sys.argv[1] if sys.argv[1:] else "test")
