"""Defines the `medkg vqa` commands."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from medkg.cli.options import Device, Seed, TimeLimit
from medkg.cli.output import AsJson, graph, print_json, print_table, say, say_replaced
from medkg.options import preset
from medkg.results import NOT_CLINICAL, Answer, VqaEvaluation
from medkg.vqa.recipe import VQA_RECIPES

vqa = typer.Typer(help="Answer questions on medical images, or on the graph alone.")

DatasetFolder = Annotated[
    Path,
    Argument(
        metavar="DIR",
        help="Folder of SLAKE, of P-VQA, or of train, validate and test files (JSON or CSV) with "
        "the fields image, question and answer.",
    ),
]


@vqa.command()
def train(
    folder: DatasetFolder,
    name: Annotated[
        str | None,
        Option(
            help="Name to save the model under. If omitted, it is 'default', or 'experiment' when "
            "'default' exists and the settings or the language are not the default ones."
        ),
    ] = None,
    language: Annotated[
        str, Option(help="Language of the questions to train on: en or zh.")
    ] = "en",
    recipe: Annotated[
        str,
        Option(
            help="Preset of training settings: default, or paper for MKGViLT as published. "
            "The options below override it."
        ),
    ] = "default",
    backbone: Annotated[
        str | None,
        Option(
            help="Frozen image encoder: a Hugging Face model's name or folder, or 'pixels' to "
            "use raw pixels."
        ),
    ] = None,
    text_encoder: Annotated[
        str | None,
        Option(help="Frozen encoder of the questions: a Hugging Face model's name or folder."),
    ] = None,
    layer: Annotated[
        str | None,
        Option(
            help="Kind of transformer layer: modified (the paper's), standard (post-norm) or "
            "vit (pre-norm)."
        ),
    ] = None,
    output_norm: Annotated[
        str | None, Option(help="Normalisation in the classifier: batch, layer or none.")
    ] = None,
    retrieval: Annotated[
        str | None,
        Option(
            help="How to use the graph: grounded (answer with facts about what the image shows), "
            "text (append the nearest fact to the question) or none."
        ),
    ] = None,
    space: Annotated[
        str | None,
        Option(help="Name of the TransR space to retrieve facts from. It is created if missing."),
    ] = None,
    epochs: Annotated[
        float | None, Option(help="Number of passes over the training questions.")
    ] = None,
    views: Annotated[
        int | None,
        Option(
            help="Number of versions of each training image: the original, and the rest with "
            "random affine and gamma augmentation."
        ),
    ] = None,
    seed: Seed = 42,
    time_limit: TimeLimit = None,
    device: Device = "auto",
    as_json: AsJson = False,
) -> None:
    """Train a model to answer questions on images, from SLAKE, P-VQA or your own dataset."""
    settings = preset(
        VQA_RECIPES,
        recipe,
        backbone=backbone,
        text_encoder=text_encoder,
        layer=layer,
        output_norm=output_norm,
        retrieval=retrieval,
        space=space,
        epochs=epochs,
        views=views,
    )
    with graph() as kg:
        report = kg.vqa.train(
            folder,
            name=name,
            language=language,
            recipe=settings,
            seed=seed,
            time_limit=time_limit,
            device=device,
        )
    if as_json:
        print_json(report)
        return
    say(
        f"Trained the model {report.model!r} on {report.questions:,} questions about "
        f"{report.images:,} images, in {sum(report.seconds.values()):.0f} s on {report.device}."
    )
    say_replaced(report.previous_model)
    if report.retrieval != settings.retrieval:
        say("The graph had no facts to retrieve, so it answers from the picture alone.")
    say(f"On {report.validation.questions:,} validation questions:")
    _print_scores(report.validation)


@vqa.command()
def evaluate(
    folder: DatasetFolder,
    name: Annotated[str, Option(help="Name of the model to score.")] = "default",
    split: Annotated[str, Option(help="Split of the dataset to score: test or validate.")] = "test",
    predictions: Annotated[
        Path | None,
        Option(metavar="FILE", help="Write each predicted answer to this .tsv or .parquet file."),
    ] = None,
    device: Device = "auto",
    as_json: AsJson = False,
) -> None:
    """Score a model by exact match, in the language that it was trained in."""
    with graph() as kg:
        scores = kg.vqa.evaluate(
            folder, name=name, split=split, predictions=predictions, device=device
        )
    if as_json:
        print_json(scores)
        return
    say(f"The model {scores.model!r} on {scores.questions:,} questions:")
    _print_scores(scores)
    if scores.seen_images:
        say(f"It was trained on {scores.seen_images:,} of these images, which flatters it.")


def _print_scores(scores: VqaEvaluation) -> None:
    metrics = {key: value for key, value in vars(scores).items() if isinstance(value, float)}
    print_table([key.replace("_", " ") for key in metrics], [list(metrics.values())])


@vqa.command()
def ask(
    question: Annotated[str, Argument(metavar="QUESTION", help="The question, in quotes.")],
    image: Annotated[
        Path | None,
        Option(metavar="FILE", help="JPEG, PNG or DICOM image that the question is about."),
    ] = None,
    name: Annotated[
        str | None,
        Option(help="Name of the model to use, if not 'default'. Only images need a model."),
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Answer a question on an image, or with no image from the whole graph."""
    with graph() as kg:
        answer = kg.vqa.ask(question, image, name=name)
    if as_json:
        print_json(answer)
    else:
        print_answer(answer)
        say(NOT_CLINICAL)


def print_answer(answer: Answer) -> None:
    """Print an answer or the reason for none, and then its alternatives and facts."""
    say(answer.reason or f"{answer.answer} (confidence {answer.confidence:.2f})")
    for other in answer.alternatives:
        say(f"  Or: {other['answer']} ({other['confidence']:.2f})")
    for fact in answer.facts:
        say(f"  Fact: {fact.head} -{fact.relation}-> {fact.tail}")
    if answer.more_facts:
        say(f"  And {answer.more_facts:,} more facts.")
