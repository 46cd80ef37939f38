"""The results that a stored home must give again in every later release."""

from tests.vqa.organs import FUNCTION, ORGANS, picture_of


def stored_results(kg, folder):
    """Each result is a list of (label, number) pairs."""

    def rows(frame, label="id", number="score"):
        return frame[[label, number]].to_numpy().tolist()

    answers = [kg.vqa.ask(FUNCTION, picture_of(folder / "organs", organ)) for organ in ORGANS]
    diagnoses = kg.cohort.predict(folder / "batch.csv").predictions
    return {
        "entities": sorted(map(list, kg.counts().items())),
        "similar": rows(kg.similar("glucose")),
        "similar to a SMILES": rows(kg.similar(smiles="C[C@H](N)C(O)=O")),
        "predict": rows(kg.predict("sucrose", "has_disease", top=5)),
        "predict heads": rows(kg.predict("Diabetes mellitus", "has_disease", space="transh")),
        "answers": [[answer.answer, answer.confidence] for answer in answers],
        "diagnoses": rows(diagnoses, "sample", "probability"),
    }
