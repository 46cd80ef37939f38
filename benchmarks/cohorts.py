"""Benchmarks diagnosis on the NAFLD and colorectal cancer cohorts.

Run it with `python -m benchmarks.cohorts [default|paper]`. The space is trained without the
diseases in question, because HMDB's disease links cite these same cohorts.
"""

import sys

import pandas as pd

from benchmarks.common import command, data_folder, hmdb25k_graph, report

TARGET_DISEASES = """
MATCH (d:Disease) WHERE toLower(d.name) =~
  '.*(colorectal|colon cancer|rectal cancer|fatty liver|steato|cirrhosis).*' RETURN d.id AS id
"""
COLORECTAL = {
    "YACHIDA_CRC_2019": ("Healthy", "Stage_*"),
    "KIM_ADENOMAS_2020": ("Control", "Carcinoma"),
    "SINHA_CRC_2016": ("0", "1"),
}


def against_baselines(rows: pd.DataFrame, margin: float) -> None:
    """Print the metrics, and compare medkg's model in the first row with the best baseline."""
    rows = rows.set_index("model")
    print(rows[["accuracy", "f1", "auc", "auc_low", "auc_high", "auc_half_panel"]].round(3))
    baselines = rows.iloc[1:].drop(["random vectors", "shuffled labels"], errors="ignore")
    model, best = rows.iloc[0], baselines.loc[baselines["auc"].idxmax()]
    report(f"  AUC, less {best.name}'s", model["auc"] - best["auc"], at_least=margin)
    losses = [row["auc"] - row["auc_half_panel"] for row in (model, best)]
    report("  AUC lost with half the panel", losses[0], at_most=losses[1] / 2)


def main(recipe: str) -> None:
    cohorts = data_folder() / "cohorts"
    with hmdb25k_graph() as kg:
        if "blind" not in set(kg.spaces.list()["name"]):
            kg.embed("blind", without=list(kg.cypher(TARGET_DISEASES)["id"]))

        def evaluate(*arguments: object):
            options = ("--space", "blind", "--recipe", recipe, "--json")
            run = command(kg.home, "cohort", "evaluate", *arguments, *options)
            used = pd.DataFrame(run.result["matches"]).query(
                "status not in ('clinical', 'no levels')"
            )
            print(used.groupby("table")["status"].value_counts().to_string())
            for (test, name), rows in pd.DataFrame(run.result["cohorts"]).groupby(
                ["test", "cohort"]
            ):
                print(f"\n{name}, {test}")
                against_baselines(rows, 0)
            return run

        nafld = cohorts / "GORDEN_NAFLD_2015" / "liverlipidome_long.tsv.gz"
        evaluate(nafld, "--label", "Diagnosis", "--control", "Normal")
        groups = [f"--control={c}" for c, _ in COLORECTAL.values()]
        groups += [f"--case={c}" for _, c in COLORECTAL.values()]
        tables = [cohorts / name / "mtb.tsv" for name in COLORECTAL]
        colorectal = evaluate(*tables, "--label", "Study.Group", *groups)
        print("\nThe mean of leaving each out")
        against_baselines(pd.DataFrame(colorectal.result["across"]), 0.05)
        arguments = (tables[0], "--label", "Study.Group", groups[0], "--space", "blind")
        timed = command(kg.home, "cohort", "evaluate", *arguments, "--recipe", recipe, "--json")
        report("All 347 samples of Yachida's, s", timed.seconds, at_most=120)


if __name__ == "__main__":
    main(sys.argv[1] if sys.argv[1:] else "default")
