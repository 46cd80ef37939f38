"""`medkg vqa`."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from medkg.cli.options import Device, Encoder, Folder, Seed, TimeLimit
from medkg.cli.output import AsJson, graph, print_json, print_table, say, say_replaced
from medkg.options import preset
from medkg.results import NOT_CLINICAL, Answer, VqaEvaluation
from medkg.vqa.recipe import VQA_RECIPES

vqa = typer.Typer(help="Answer questions on medical images, or on the graph alone.")

Name = Annotated[str, Option(help="The model's name.")]


@vqa.command()
def train(
    folder: Folder,
    name: Annotated[
        str | None, Option(help="The model's name. An experiment never replaces `default` unasked.")
    ] = None,
    language: Annotated[str, Option(help="Of the questions: en or zh.")] = "en",
    recipe: Annotated[str, Option(help="default, or paper for MKGViLT as published.")] = "default",
    backbone: Annotated[str | None, Option(help="An image model, or pixels for none.")] = None,
    text_encoder: Encoder = None,
    layer: Annotated[str | None, Option(help="modified, standard or vit.")] = None,
    output_norm: Annotated[str | None, Option(help="batch, layer or none.")] = None,
    retrieval: Annotated[str | None, Option(help="grounded, text or none.")] = None,
    space: Annotated[str | None, Option(help="The TransR space to retrieve from.")] = None,
    epochs: float | None = None,
    views: Annotated[int | None, Option(help="Of each training image.")] = None,
    seed: Seed = 42,
    time_limit: TimeLimit = None,
    device: Device = "auto",
    as_json: AsJson = False,
) -> None:
    """Train on SLAKE, P-VQA, or train and validate files of image, question and answer."""
    chosen = preset(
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
            recipe=chosen,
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
    if report.retrieval != chosen.retrieval:
        say("The graph had no facts to retrieve, so it answers from the picture alone.")
    say(f"On {report.validation.questions:,} validation questions:")
    _print_scores(report.validation)


@vqa.command()
def evaluate(
    folder: Folder,
    name: Name = "default",
    split: Annotated[str, Option(help="test or validate.")] = "test",
    predictions: Annotated[
        Path | None, Option(metavar="FILE", help="Write each answer to this .tsv or .parquet file.")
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
    shares = {key: value for key, value in vars(scores).items() if isinstance(value, float)}
    print_table([key.replace("_", " ") for key in shares], [list(shares.values())])


@vqa.command()
def ask(
    question: Annotated[str, Argument(metavar="QUESTION")],
    image: Annotated[Path | None, Option(metavar="FILE", help="JPEG, PNG or DICOM.")] = None,
    name: Annotated[str | None, Option(help="The model's name.")] = None,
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
    say(answer.reason or f"{answer.answer} (confidence {answer.confidence:.2f})")
    for other in answer.alternatives:
        say(f"  Or: {other['answer']} ({other['confidence']:.2f})")
    for fact in answer.facts:
        say(f"  Fact: {fact.head} -{fact.relation}-> {fact.tail}")
    if answer.more_facts:
        say(f"  And {answer.more_facts:,} more facts.")
