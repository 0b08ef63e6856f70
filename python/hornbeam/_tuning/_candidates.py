"""The estimators that a search tries, and what they have in common."""

import hashlib
import io
import pickle
from collections.abc import Hashable
from types import FunctionType
from typing import Any, NamedTuple, Self

from hornbeam._estimators._estimator import Estimator
from hornbeam._tuning._prefixes import is_repeatable, planned_rounds


class Candidate(NamedTuple):
    params: dict[str, Any]
    whole: Any  # Never fitted, and nor is its last step.
    last: Estimator
    preprocessing: Hashable  # Equal where the last steps receive the same data.
    run: Hashable  # Equal where, on the same data, the last steps differ only in `rounds`.
    rounds: int | None  # None if the model cannot be read off a longer one.

    @classmethod
    def of(cls, estimator: Any, params: dict[str, Any]) -> Self:
        from sklearn import get_config
        from sklearn.base import clone

        from hornbeam._tuning._pipelines import last_step, with_last_step

        whole = clone(estimator).set_params(**clone(params, safe=False))
        last = last_step(whole)
        is_routed = get_config()["enable_metadata_routing"]
        requests = last.get_metadata_routing().fit.requests if is_routed else None
        return cls._of_parts(params, whole, last, _fingerprint(with_last_step(whole, requests)))

    @classmethod
    def bare(cls, estimator: Estimator) -> Self:
        """With no steps before it, it needs no scikit-learn."""
        unfitted = type(estimator)(**estimator.get_params())
        return cls._of_parts({}, unfitted, unfitted, None)

    @classmethod
    def _of_parts(
        cls, params: dict[str, Any], whole: Any, last: Estimator, preprocessing: Hashable
    ) -> Self:
        if not is_repeatable(last):
            return cls(params, whole, last, preprocessing, object(), None)
        rounds = planned_rounds(last)
        shared = last.get_params() | ({"n_estimators": None} if rounds else {})
        run = _fingerprint((type(last), rounds is None, shared))
        return cls(params, whole, last, preprocessing, run, rounds)


class _StateWriter(pickle.Pickler):
    def persistent_id(self, value: object) -> int | None:
        # By name, a lambda cannot be written and two closures cannot be told apart.
        return id(value) if isinstance(value, FunctionType | type) else None


def _fingerprint(value: object) -> Hashable:
    """Equal only for equal states, which is more than parameters: set_output counts, for one."""
    state = io.BytesIO()
    try:
        _StateWriter(state).dump(value)
    except Exception:
        return object()  # Sharing nothing is always right.
    return hashlib.sha256(state.getbuffer()).digest()
