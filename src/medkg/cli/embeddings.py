"""Defines `medkg embed`, `evaluate`, `similar`, `predict` and `spaces`."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from medkg.cli.option_groups import with_options
from medkg.cli.options import Device, Seed, Space, TimeLimit
from medkg.cli.output import AsJson, graph, print_frame, print_json, print_table, say
from medkg.embeddings.recipe import MODELS, RECIPES, Recipe
from medkg.options import preset
from medkg.results import NOT_CLINICAL, Evaluation

spaces = typer.Typer(help="List, roll back or drop embedding spaces, and show their history.")

Model = Annotated[
    str | None,
    Option(
        help=f"The scoring model: {', '.join(MODELS)}. The prefix mri- adds the entities' SMILES, "
        "text and images. The default is mri-rotate."
    ),
]
RecipeName = Annotated[
    str, Option("--recipe", help="The preset of settings: default, or paper for KG-MRI's.")
]
Dimension = Annotated[int | None, Option(help="The length of a vector. The default is 256.")]
Epochs = Annotated[
    float | None,
    Option(help="Number of epochs in each of the two phases. By default, validation decides."),
]
Status = Annotated[
    list[str] | None,
    Option(help="Keep only compounds of this status: quantified, detected, expected or predicted."),
]
Biospecimen = Annotated[
    list[str] | None, Option(help="Keep only compounds found in this biospecimen, such as blood.")
]
Smiles = Annotated[str | None, Option(help="The structure of a compound that is not in the graph.")]
Text = Annotated[str | None, Option(help="The description of something that is not in the graph.")]
SpaceName = Annotated[str, Argument(help="The name of the embedding space.")]
Top = Annotated[int, Option(help="Number of rows to show.")]

_METRICS = ["hits_at_1", "hits_at_3", "hits_at_5", "hits_at_10", "mean_rank", "mrr"]
_HEADINGS = ["Hits@1", "Hits@3", "Hits@5", "Hits@10", "MR", "MRR"]


def recipe_options(
    recipe: RecipeName = "default",
    dimension: Dimension = None,
    epochs: Epochs = None,
    smiles_encoder: Annotated[
        str | None,
        Option(help="The SMILES encoder: morgan, or a Hugging Face model's name or folder."),
    ] = None,
    text_encoder: Annotated[
        str | None, Option(help="The text encoder: a Hugging Face model's name or folder.")
    ] = None,
    image_encoder: Annotated[
        str | None, Option(help="The image encoder: a Hugging Face model's name or folder.")
    ] = None,
) -> Recipe:
    """Return the named preset, with the settings that were given in place of its own."""
    return preset(
        RECIPES,
        recipe,
        dimension=dimension,
        epochs=epochs,
        smiles_encoder=smiles_encoder,
        text_encoder=text_encoder,
        image_encoder=image_encoder,
    )


@with_options(recipe=recipe_options)
def embed(
    *,
    space: Annotated[
        str | None, Option(help="The name to publish under. A part of the graph gets its own.")
    ] = None,
    model: Model = None,
    recipe: Recipe,
    around: Annotated[
        list[str] | None, Option(metavar="ENTITY", help="Keep only this entity's neighbourhood.")
    ] = None,
    hops: Annotated[int | None, Option(help="The radius of --around. The default is 2.")] = None,
    source: Annotated[list[str] | None, Option(help="Keep only the facts of this source.")] = None,
    relation: Annotated[
        list[str] | None, Option(help="Keep only the facts of this relation.")
    ] = None,
    status: Status = None,
    biospecimen: Biospecimen = None,
    without: Annotated[
        list[str] | None,
        Option(metavar="ENTITY", help="Leave out this entity, with all of its facts."),
    ] = None,
    seed: Seed = 42,
    time_limit: TimeLimit = None,
    device: Device = "auto",
    as_json: AsJson = False,
) -> None:
    """Train embeddings on the graph and publish them. Filters may be repeated."""
    with graph() as kg:
        report = kg.embed(
            space,
            model=model,
            recipe=recipe,
            around=around or (),
            hops=hops,
            source=source or (),
            relation=relation or (),
            status=status or (),
            biospecimen=biospecimen or (),
            without=without or (),
            seed=seed,
            time_limit=time_limit,
            device=device,
        )
    if as_json:
        print_json(report)
        return
    say(
        f"Published the space {report.space!r}: {report.model} on {report.entities:,} entities and "
        f"{report.facts:,} facts, in {sum(report.seconds.values()):.0f} s on {report.device}."
    )
    if report.capped_entities:
        say(f"Only some neighbours of {report.capped_entities:,} hubs were followed.")
    for modality, count in report.unreadable.items():
        say(f"The {modality} of {count:,} entities could not be read, and was not used.")
    if report.metrics:
        say(f"Filtered ranks of {report.held_out_facts:,} held-out facts:")
        print_table(_HEADINGS, [[report.metrics[name] for name in _METRICS]])
    else:
        say("The graph is too small to hold facts out, so there are no metrics.")


@with_options(recipe=recipe_options)
def evaluate(
    folder: Annotated[Path, Argument(metavar="DIR", help="The folder of the split files.")],
    *,
    model: Model = None,
    recipe: Recipe,
    seed: Seed = 42,
    time_limit: TimeLimit = None,
    device: Device = "auto",
    as_json: AsJson = False,
) -> None:
    """Train and score on train, valid and test files. --model all compares every model."""
    names = [*MODELS, "mri-rotate"] if model == "all" else [model]
    with graph() as kg:
        results = [
            kg.evaluate(
                folder, model=name, recipe=recipe, seed=seed, time_limit=time_limit, device=device
            )
            for name in names
        ]
    if as_json:
        print_json(results if model == "all" else results[0])
    elif model == "all":
        rows = [[r.model, *(vars(r)[name] for name in _METRICS), r.train_seconds] for r in results]
        _warn_of_leaks(results[0])
        print_table(["model", *_HEADINGS, "seconds"], rows)
    else:
        _print_evaluation(results[0])


def _warn_of_leaks(result: Evaluation) -> None:
    if result.leaked_triples:
        say(
            f"Warning: {result.leaked_triples:,} of the {result.queries // 2:,} test triples leak "
            f"from the training file, {result.reversed_triples:,} of them as the reverse of a "
            "training triple. Looking those up would find them, so the scores flatter the model."
        )


def _print_evaluation(result: Evaluation) -> None:
    say(f"{result.model}, trained for {result.train_seconds:.0f} s on {result.device}.")
    if result.model.startswith("mri-"):
        say(f"Modalities: {', '.join(result.modalities) or 'none, as no entities file has any'}.")
    if result.unseen_triples:
        say(f"{result.unseen_triples:,} test triples have a part that training never saw.")
    _warn_of_leaks(result)
    parts = [("test", vars(result)), ("head side", result.head), ("tail side", result.tail)]
    parts += [("cold, tail side", result.cold)] if result.cold else []
    rows = [
        [title, *(metrics[name] for name in (*_METRICS, "queries"))]
        for title, metrics in (*parts, *result.relations.items())
    ]
    print_table(["", *_HEADINGS, "queries"], rows)


def similar(
    entity: Annotated[str | None, Argument(help="An id, old accession, name or synonym.")] = None,
    smiles: Smiles = None,
    text: Text = None,
    kind: Annotated[
        str | None, Option(help="Keep only entities of this kind, such as Disease.")
    ] = None,
    status: Status = None,
    biospecimen: Biospecimen = None,
    top: Top = 10,
    space: Space = "default",
    as_json: AsJson = False,
) -> None:
    """Find the nearest entities in the vector index."""
    with graph() as kg:
        rows = kg.similar(
            entity,
            smiles=smiles,
            text=text,
            kind=kind,
            status=status or (),
            biospecimen=biospecimen or (),
            top=top,
            space=space,
        )
    if not as_json and rows.attrs["entity"]:
        say(f"Nearest to {rows.attrs['entity']}:")
    print_frame(rows, as_json)


def predict(
    names: Annotated[
        list[str],
        Argument(
            metavar="[ENTITY] RELATION", help="The entity, and the relation to predict for it."
        ),
    ],
    smiles: Smiles = None,
    text: Text = None,
    side: Annotated[
        str | None, Option(help="Whether to predict the relation's head or its tail.")
    ] = None,
    top: Top = 10,
    space: Space = "default",
    as_json: AsJson = False,
) -> None:
    """Rank links that the graph lacks, with paths that support them."""
    if len(names) != (2 if smiles is None and text is None else 1):
        raise typer.BadParameter("give ENTITY RELATION, or RELATION with --smiles or --text.")
    entity = names[0] if len(names) == 2 else None
    with graph() as kg:
        rows = kg.predict(
            entity, names[-1], smiles=smiles, text=text, side=side, top=top, space=space
        )
    if as_json:
        print_frame(rows, as_json)
        return
    subject = rows.attrs["entity"] or "the new entity"
    say(f"Predicted {rows.attrs['side']}s of {rows.attrs['relation']} for {subject}.")
    say(f"{NOT_CLINICAL} Paths follow at most 500 neighbours of an entity.")
    print_frame(rows.assign(paths=["; ".join(paths) for paths in rows["paths"]]), as_json)


@spaces.command("list")
def list_spaces(as_json: AsJson = False) -> None:
    """Show each space's model, size and selection."""
    with graph() as kg:
        rows = kg.spaces.list()
    print_frame(rows, as_json)


@spaces.command()
def history(
    name: Annotated[str | None, Argument(help="The space. By default, all are shown.")] = None,
    as_json: AsJson = False,
) -> None:
    """Show each embed, refresh and rollback, the newest first."""
    with graph() as kg:
        rows = kg.spaces.history(name)
    print_frame(rows if as_json else rows.iloc[:, : list(rows).index("run")], as_json)


@spaces.command()
def rollback(name: SpaceName = "default", as_json: AsJson = False) -> None:
    """Serve the run before the present one."""
    with graph() as kg:
        run = kg.spaces.rollback(name)
    if as_json:
        print_json({"space": name, "run": run})
    else:
        say(f"The space {name!r} serves the run {run} again.")


@spaces.command()
def drop(name: SpaceName, as_json: AsJson = False) -> None:
    """Delete a space with its vectors, indexes and runs."""
    with graph() as kg:
        kg.spaces.drop(name)
    if as_json:
        print_json({"dropped": name})
    else:
        say(f"Dropped the space {name!r}.")
