"""An edit to a custom method, or to anything that it depends on, never reuses the old record."""

import sys

import pytest

from dasent import Study

TEMPLATE = """
import os, types
import numpy as np
from sklearn.base import BaseEstimator
{setup}
class Constant(BaseEstimator):
    def __init__(self, **kwargs):
        self.options = kwargs

    def fit(self, X, y):
        {statement}
        self.label_ = int({expression})
        return self

    def predict(self, X):
        return np.full(len(X), self.label_)

model = Constant({arguments})
"""
CASES = {
    "vectorize": {"setup": "f = np.vectorize(lambda x: LABEL)", "expression": "f(0)"},
    "namespace": {"setup": "n = types.SimpleNamespace(f=lambda: LABEL)", "expression": "n.f()"},
    "submodule": {"statement": "from pkg import sub", "expression": "sub.label"},
    "nested import": {"statement": "import outer", "expression": "outer.get_label()"},
    "named file": {"expression": "open('label.txt').read()"},
    "computed path": {"expression": "open('.'.join(['label', 'txt'])).read()"},
    "kwargs": {"arguments": "label=LABEL", "expression": "self.options['label']"},
    "environment": {"expression": "os.environ['TEST_LABEL']"},
    "subprocess": {"expression": "os.popen('echo $TEST_LABEL').read()"},
}


@pytest.fixture
def run_method(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    (tmp_path / "pkg").mkdir()
    (tmp_path / "pkg" / "__init__.py").touch()
    (tmp_path / "outer.py").write_text("def get_label():\n    import pkg.sub\n    return pkg.sub.label")

    def run(parts, label):
        (tmp_path / "pkg" / "sub.py").write_text(f"label = {label}")
        (tmp_path / "label.txt").write_text(label)
        monkeypatch.setenv("TEST_LABEL", label)
        for module in ("pkg", "pkg.sub", "outer"):
            sys.modules.pop(module, None)
        code = TEMPLATE.format(**{"setup": "", "statement": "", "arguments": "", "expression": "1"} | parts)
        namespace = {"__name__": "__main__"}
        exec(
            code.replace("(LABEL", f"({label}").replace(" LABEL", f" {label}").replace("=LABEL", f"={label}"), namespace
        )
        return Study("demo", "food", "hotels", per_class=10).run("constant", namespace["model"])[0]

    return run


@pytest.mark.parametrize("case", CASES)
def test_edit_is_recomputed_under_another_version(run_method, case):
    before, after = (run_method(CASES[case], label) for label in "01")
    assert (before.predictions, after.predictions) == ("0000", "1111")
    assert before.identity.version != after.identity.version


@pytest.mark.parametrize("case", ["vectorize", "namespace", "submodule", "nested import", "named file", "kwargs"])
def test_unchanged_method_is_reused(run_method, capsys, case):
    assert run_method(CASES[case], "1") == run_method(CASES[case], "1")
    assert capsys.readouterr().out.endswith("computed 0.\n")


def test_guarded_import_of_missing_package_runs(run_method):
    statement = "try:\n            import missing_package.part\n        except ImportError:\n            pass"
    assert run_method({"statement": statement}, "1").predictions == "1111"
