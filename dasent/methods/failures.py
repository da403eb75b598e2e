"""The two failure modes of adversarial training. Both can be detected without target labels."""

#: The curve that shows a collapse: the percentage of the vectors' squared length that differs between texts.
EMBEDDING_VARIANCE = "spread of the vectors"
#: The curve that shows single-class prediction: the percentage of the target's texts that are predicted positive.
PREDICTED_PREVALENCE = "target called positive"
#: The curves of a failed training that was retried are kept under names with this prefix.
FIRST_ATTEMPT_PREFIX = "first try: "


def is_collapsed(curves: dict[str, list[float]]) -> bool:
    """Whether the last epoch left the encoder giving nearly the same vector for every text."""
    return EMBEDDING_VARIANCE in curves and curves[EMBEDDING_VARIANCE][-1] < 1


def is_single_class(predicted_prevalence: float) -> bool:
    return not 5 < predicted_prevalence < 95
