"""scikit-learn's estimator protocol.

Inheriting it from BaseEstimator would import scikit-learn, which takes far longer than loading a
model or a small fit. So scikit-learn is imported only inside the methods that need it.
"""

import copy
import functools
import inspect
from typing import Any, ClassVar, Self

_ROUTED_METHODS = ("fit", "predict", "predict_proba", "decision_function", "score")


class ScikitLearnConventions:
    _defaults: ClassVar[dict[str, Any]]
    _metadata_request: Any  # scikit-learn's clone() carries over the attribute of this name.

    def __init__(self, **params: Any) -> None:
        if unknown := params.keys() - self._defaults.keys():
            raise TypeError(self._unknown_parameters(unknown))
        for name, value in (self._defaults | params).items():
            setattr(self, name, value)

    @classmethod
    @functools.cache
    def _constructor_defaults(cls) -> dict[str, Any]:
        """A subclass may add parameters, and may pass the table's on through **keywords."""
        defaults: dict[str, Any] = {}
        for parameter in list(inspect.signature(cls.__init__).parameters.values())[1:]:
            if parameter.kind is parameter.VAR_KEYWORD:
                defaults = cls._defaults | defaults
            else:
                defaults[parameter.name] = parameter.default
        return defaults

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """Return the constructor's parameters by name."""
        return {name: getattr(self, name) for name in self._constructor_defaults()}

    def set_params(self, **params: Any) -> Self:
        """Change parameters. Their values are checked when they are next used."""
        if unknown := params.keys() - self.get_params().keys():
            raise ValueError(self._unknown_parameters(unknown))
        for name, value in params.items():
            setattr(self, name, value)
        return self

    def _unknown_parameters(self, names: set[str]) -> str:
        return (
            f"{type(self).__name__} has no parameter {', '.join(map(repr, sorted(names)))}; "
            f"it takes {', '.join(self._constructor_defaults())}"
        )

    def __repr__(self) -> str:
        defaults = self._constructor_defaults()
        changed = (
            f"{name}={value!r}"
            for name, value in sorted(self.get_params().items())
            if repr(value) != repr(defaults[name])
        )
        return f"{type(self).__name__}({', '.join(changed)})"

    def __sklearn_tags__(self) -> Any:
        from sklearn.utils import InputTags, Tags, TargetTags

        return Tags(
            estimator_type=None,
            target_tags=TargetTags(required=True),
            input_tags=InputTags(allow_nan=True, sparse=True),
        )

    def get_metadata_routing(self) -> Any:
        """Return the scikit-learn MetadataRequest that says what each method asks for."""
        from sklearn.utils.metadata_routing import MetadataRequest

        if hasattr(self, "_metadata_request"):
            return copy.deepcopy(self._metadata_request)
        request = MetadataRequest(owner=type(self).__name__)
        for method in _ROUTED_METHODS:
            for name in self._metadata_names(method):
                getattr(request, method).add_request(param=name, alias=None)
        return request

    def set_fit_request(self, **aliases: bool | str | None) -> Self:
        """Say which of fit's optional arguments a meta-estimator should route to it."""
        return self._set_request("fit", aliases)

    def set_predict_request(self, **aliases: bool | str | None) -> Self:
        """Say whether a meta-estimator should route base_margin to predict."""
        return self._set_request("predict", aliases)

    def set_score_request(self, **aliases: bool | str | None) -> Self:
        """Say which of score's optional arguments a meta-estimator should route to it."""
        return self._set_request("score", aliases)

    def _metadata_names(self, method: str) -> list[str]:
        if not hasattr(self, method):
            return []
        arguments = inspect.signature(getattr(self, method)).parameters
        return [name for name in arguments if name not in ("X", "y")]

    def _set_request(self, method: str, aliases: dict[str, bool | str | None]) -> Self:
        from sklearn import get_config
        from sklearn.utils.metadata_routing import UNCHANGED

        if not get_config()["enable_metadata_routing"]:
            raise RuntimeError(
                f"set_{method}_request needs sklearn.set_config(enable_metadata_routing=True)"
            )
        if unknown := aliases.keys() - self._metadata_names(method):
            raise TypeError(f"{method} takes no {', '.join(sorted(unknown))}")
        request = self.get_metadata_routing()
        for name, alias in aliases.items():
            if alias is not UNCHANGED:
                getattr(request, method).add_request(param=name, alias=alias)
        self._metadata_request = request
        return self
