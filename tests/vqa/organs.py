"""Writes a small dataset for question answering, in which each organ is a drawn shape."""

import json

import numpy as np
from PIL import Image, ImageDraw

from tests.helpers import table

ORGANS = {
    "Heart": ("ellipse", "promote blood flow", "Circulatory System"),
    "Lung": ("rectangle", "breathe", "Respiratory System"),
    "Bladder": ("pieslice", "store urine", "Urinary System"),
}
FUNCTION = "What is the function of the organ in this picture?"


def draw_organ(organ, seed):
    """Return an image of the organ's shape at a random position, and its bounding box."""
    x, y, size = np.random.default_rng(seed).integers((10, 10, 60), (50, 50, 75)).tolist()
    image, shape = Image.new("L", (128, 128)), ORGANS[organ][0]
    getattr(ImageDraw.Draw(image), shape)(
        [x, y, x + size, y + size], *[20, 110] * (shape == "pieslice"), fill=255
    )
    return image, [x, y, size, size]


def questions_on(organ):
    """Yield the questions on an image of the organ, as rows in SLAKE's format."""

    def knowledge_question(text, answer, tail="ktail"):
        return {
            "question": text,
            "answer": answer,
            "base_type": "kvqa",
            "triple": ["vhead", "_", tail],
        }

    _, function, system = ORGANS[organ]
    yield {"question": "Which organ is this?", "answer": organ, "base_type": "vqa"}
    yield knowledge_question(FUNCTION, function.capitalize())
    yield knowledge_question(
        f"Which organ in the picture belongs to the {system.lower()}?", organ, system
    )
    for other, (_, does, _) in ORGANS.items():
        yield knowledge_question(
            f"Is there an organ here that can {does}?", "Yes" if other == organ else "No", does
        )


def write_organ_dataset(folder):
    """Write the three splits, their annotated images and `facts.tsv`, and return the folder."""
    seeds = iter(range(99))
    for split, count in (("train", 6), ("validate", 2), ("test", 2)):
        rows = []
        for organ, seed in zip([*ORGANS] * count, seeds, strict=False):
            (image_folder := folder / "imgs" / f"{split}{len(rows) // 6}").mkdir(parents=True)
            image, box = draw_organ(organ, seed)
            image.save(image_folder / "source.png")
            (image_folder / "detection.json").write_text(json.dumps([{organ: box}]))
            rows += [
                row | {"img_name": f"{image_folder.name}/source.png"} for row in questions_on(organ)
            ]
        (folder / f"{split}.json").write_text(json.dumps(rows))
    facts = [
        (organ, relation, about[i])
        for organ, about in ORGANS.items()
        for i, relation in ((1, "has function"), (2, "belongs to"))
    ]
    table(folder / "facts.tsv", *facts, ("Pneumonia", "has symptom", "cough, fever"))
    return folder


def picture_of(folder, organ):
    """Return the path of a test image of the organ."""
    return folder / "imgs" / f"test{list(ORGANS).index(organ)}" / "source.png"
