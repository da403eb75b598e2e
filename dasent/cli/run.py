"""The `run` command."""

from typing import Any

import click

from dasent._utils.errors import DasentError
from dasent.cli.options import parameters_option


class _RunCommand(click.Command):
    """A command whose help ends with the parameters of the method that is named before `--help`."""

    def parse_args(self, context: click.Context, arguments: list[str]) -> list[str]:
        if {"-h", "--help"} & set(arguments) and not arguments[0].startswith("-"):
            from dasent.execution import jobs, sources

            notebook = sources.read_notebook(jobs.Job(jobs.find_method(arguments[0]), "").source)
            cell = sources.find_parameters_cell(notebook).source
            # Click does not wrap a paragraph that starts with a backspace.
            self.epilog = "\n\n".join(f"\b\n{text}" for text in f"Parameters, for -p:\n\n{cell}".split("\n\n"))
        return super().parse_args(context, arguments)


@click.command("run", cls=_RunCommand)
@click.argument("method", type=click.Path())
@click.argument("dataset", type=click.Path())
@parameters_option
def command(method: str, dataset: str, parameters: dict[str, Any]) -> None:
    """Execute one notebook, and print its table and its path.

    METHOD is a name such as svm, darl or self-train, or the path of your own notebook. DATASET is a name such as marsa
    or demo, or the path of your own table. `dasent run METHOD --help` lists that method's parameters.
    """
    from dasent.execution.kernels import KernelPool

    with KernelPool(1) as pool:
        from dasent.execution import execute, grid, jobs  # only now, so that the kernel's own imports run meanwhile

        job = jobs.validate_job(jobs.Job(jobs.find_method(method), dataset, parameters))
        [(_, result)] = pool.map(grid.execute_job, [job])
    path = execute.save_job_notebook(job, result.notebook)
    if result.error:
        raise DasentError(f"{result.error}\nThe notebook, with its traceback: {path}")
    print(f"{execute.extract_output(result.notebook)}\n{path}")
