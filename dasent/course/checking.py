"""Checking a student's answer: printing "Correct.", or raising an error whose message is a hint."""

import re
from collections.abc import Callable
from functools import wraps
from typing import Any

import numpy as np
from IPython import get_ipython
from scipy import sparse

#: What is wrong with an answer, or None if it is correct.
Hint = str | None
#: A function that a student wrote, whose signature and result cannot be trusted.
Function = Callable[..., Any]
_MALFORMED_ANSWER_ERRORS = (TypeError, AttributeError, ValueError, LookupError)
#: Whether the cell that begins `# Exercise N` ran to its end the last time, by the name of its check.
_cell_succeeded: dict[str, bool] = {}


class IncorrectAnswerError(AssertionError):
    def _render_traceback_(self) -> list[str]:
        """Return what Jupyter shows. A traceback would quote the check's code, and so reveal the answer."""
        return [str(self)]


def _record_cell_result(result: Any) -> None:
    if match := re.match(r"\s*# Exercise (\d+)", result.info.raw_cell):
        _cell_succeeded[f"exercise_{match[1]}"] = result.success


if _shell := get_ipython():
    _shell.events.register("post_run_cell", _record_cell_result)


def check(is_right: Callable[[], Any], hint: str) -> None:
    """Print "Correct." if `is_right()` is true, and otherwise raise an `AssertionError` with `hint`."""
    exercise(lambda: None if is_right() else hint, hint)()


def exercise(diagnose: Callable[..., Hint], malformed_hint: str = "") -> Callable[..., None]:
    """Make a check from a function that returns the hint for an answer's mistake."""

    @wraps(diagnose)
    def check_answer(*arguments: Any) -> None:
        try:
            hint = diagnose(*arguments)
        except _MALFORMED_ANSWER_ERRORS as error:
            hint = f"The answer has the wrong form or failed on the check's input ({error!r}). {malformed_hint}"
        if hint is None and not _cell_succeeded.get(diagnose.__name__, True):
            hint = "The exercise's cell ended in an error, so its variables may be from an earlier run. Fix it first."
        if hint is not None:
            raise IncorrectAnswerError(f"Not yet. {hint}")
        print("Correct.")

    return check_answer


def require_answer(answer: Any) -> Any:
    if answer is None:
        raise IncorrectAnswerError("Not yet. There is no answer: fill in the marked line, and run its cell.")
    return answer.toarray() if sparse.issparse(answer) else answer


def require_number(answer: Any) -> float:
    if (size := np.size(require_answer(answer))) != 1:
        raise IncorrectAnswerError(f"Not yet. That is {size} numbers, and one is expected. Is a `.mean()` missing?")
    if not np.isfinite(number := float(np.ravel(answer)[0])):
        raise IncorrectAnswerError(f"Not yet. The answer must be a finite number; got {number}.")
    return number


def is_close(answer: Any, expected: Any, tolerance: float = 1e-6) -> bool:
    return np.shape(answer) == np.shape(expected) and np.allclose(answer, expected, rtol=0, atol=tolerance)


def select_hint(answer: Any, expected: Any, tolerance: float, mistakes: dict[str, Any], default: str) -> Hint:
    """Return None if `answer` is close to `expected`, or else the hint of the first close value in `mistakes`."""
    candidates = [(None, expected), *mistakes.items()]
    return next((hint for hint, value in candidates if is_close(answer, value, tolerance)), default)
