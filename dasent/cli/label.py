"""The `label` and `predict` commands, which differ only in their source and their method."""

from pathlib import Path
from typing import Any

import click

from dasent._utils.errors import DasentError
from dasent.cli.options import parameters_option

PATH = click.Path(path_type=Path)
output_option = click.option("--output", "-o", required=True, type=PATH, help="The .csv or .xlsx file to write.")
by_option = click.option("--by", metavar="COLUMN", help="Give the prevalence for each topic or day of this column.")
save_option = click.option("--save-model", type=PATH, help="Write a model file, to label later files with.")


def label_file(
    method: str,
    labelled: Path | None,
    unlabelled: Path,
    output: Path,
    parameters: dict[str, Any],
    by: str | None = None,
    save_model: Path | None = None,
    model: Path | None = None,
) -> None:
    """Validate every argument, fit or load a `Labeller`, and write its output."""
    from dasent.labelling import files, model_file, summary
    from dasent.labelling.labeller import Labeller
    from dasent.tabular.userfiles import check_names_used

    values = {name: value for name, value in parameters.items() if name not in ("checked", "sheet")}
    if model and (fixed := values.keys() - {"columns", "labels"}):
        raise DasentError(f"With --model, -p takes only columns, labels, sheet and checked; got {', '.join(fixed)}.")
    labeller = Labeller.load(model) if model else Labeller(method, **values)
    labeller.values |= values
    checked_path, sheet = Path(str(name)) if (name := parameters.get("checked")) else None, parameters.get("sheet")
    inputs = files.hash_paths(labelled, unlabelled, checked_path)
    if save_model:
        model_file.check_supported(labeller.method, labeller.values)
        files.check_destination(save_model, inputs + files.hash_paths(output))
    target = labeller.read(unlabelled, sheet=sheet)
    checked_sheet = sheet if checked_path == unlabelled else None
    checked = labeller.read(checked_path, "label", sheet=checked_sheet) if checked_path else None
    files.check_output(output, target, inputs + files.hash_paths(model))
    if by:
        summary.read_groups(target, by)
    if model:
        check_names_used(values.get("columns"), list(filter(None, [target, checked])))
        labeller = labeller.calibrate(target, checked) if checked else labeller
    else:
        labeller.fit(labelled, target, checked)
    labeller.label(target, output, by)
    if save_model:
        labeller.save(save_model)


@click.command("label")
@click.argument("unlabelled", metavar="FILE", type=PATH)
@output_option
@by_option
@click.option("--model", type=PATH, help="Use this model file, and train nothing.")
@save_option
@parameters_option
def label_command(**arguments: Any) -> None:
    """Label the texts of FILE, by self-training from the study's corpora."""
    label_file("self-train", None, **arguments)


@click.command("predict")
@click.argument("method")
@click.argument("labelled", type=PATH)
@click.argument("unlabelled", type=PATH)
@output_option
@by_option
@save_option
@parameters_option
def predict_command(**arguments: Any) -> None:
    """Train METHOD on LABELLED, a file or a dataset's name, and write UNLABELLED with predictions."""
    label_file(**arguments)
