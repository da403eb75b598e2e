"""What the package declares, and what earlier releases stored."""

import ast
import json
import sys
import tomllib
import zipfile
from importlib.metadata import packages_distributions
from pathlib import Path

import joblib
import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from dasent._utils import paths

PROJECT = tomllib.loads((paths.PROJECT_DIRECTORY / "pyproject.toml").read_text(encoding="utf-8"))["project"]


def test_every_imported_package_is_declared():
    requirements = [
        *PROJECT["dependencies"],
        *(line for extra in PROJECT["optional-dependencies"].values() for line in extra),
    ]
    declared = {canonicalize_name(Requirement(line).name) for line in requirements} | {"dasent"}
    sources = [
        *paths.PACKAGE_DIRECTORY.rglob("*.py"),
        *(paths.PROJECT_DIRECTORY / "book" / "dasent_book").rglob("*.py"),
    ]
    nodes = [node for path in sources for node in ast.walk(ast.parse(path.read_bytes()))]
    modules = {node.module for node in nodes if isinstance(node, ast.ImportFrom)}
    modules |= {alias.name for node in nodes if isinstance(node, ast.Import) for alias in node.names}
    providers = packages_distributions()
    packages = {module.partition(".")[0] for module in modules} - sys.stdlib_module_names
    assert {
        name for name in packages & providers.keys() if not declared & set(map(canonicalize_name, providers[name]))
    } == set()


def test_package_is_within_its_line_limit():
    assert sum(len(path.read_bytes().splitlines()) for path in paths.PACKAGE_DIRECTORY.rglob("*.py")) <= 9000


@pytest.mark.parametrize(
    "name",
    [
        *("self-train", "svm", "dann", "msda", "darl"),
        *(pytest.param(name, marks=pytest.mark.torch) for name in ("encoder-finetune", "encoder-self-train")),
    ],
)
def test_labeller_saved_by_release_0_4_predicts_as_it_did(tmp_path, name):
    if "encoder" in name:
        pytest.importorskip("transformers")
    zipfile.ZipFile(Path(__file__).parent / "reference" / "release-0.4.zip").extractall(tmp_path)
    expected = json.loads((tmp_path / "labellers" / "expected.json").read_text(encoding="utf-8"))
    predicted = joblib.load(tmp_path / "labellers" / f"{name}.joblib").predict(expected["texts"])
    assert predicted.prediction.tolist() == expected[name]["prediction"]
    assert predicted.score.tolist() == pytest.approx(expected[name]["score"], abs=0.05 if "encoder" in name else 1e-4)
