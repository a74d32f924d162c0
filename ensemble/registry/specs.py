"""A *spec* is a model as plain data: a mapping with its `type` and its parameters, in which models are specs again."""

import inspect
from collections.abc import Iterator
from typing import Any

from ensemble.base.estimator import Estimator, declares_parameters
from ensemble.core.errors import InputError
from ensemble.core.parameters import parameters_of
from ensemble.registry.types import class_named, name_of


class Spec(dict[str, Any]):
    """Told apart from other mappings, such as a `class_weight`, by its class."""


def build(spec: Spec) -> Any:
    """Make the model, and check its parameters."""
    arguments = {name: _built(value) for name, value in spec.items() if name != "type"}
    kind = class_named(spec["type"])
    try:
        model = kind(**arguments)
    except Exception as error:  # A plug-in's constructor may raise anything.
        raise InputError(f"Cannot make a {kind.__name__}: {error}") from error
    if isinstance(model, Estimator):
        model.check_parameters()
    return model


def _built(value: Any) -> Any:
    return build(value) if isinstance(value, Spec) else list(map(_built, value)) if isinstance(value, list) else value


def with_defaults(spec: Spec) -> Spec:
    """Spell out the parameters that an Ensemble class declares and the spec leaves out."""
    kind = class_named(spec["type"])
    declared = parameters_of(kind).values() if declares_parameters(kind) else ()
    return Spec({"type": spec["type"]} | {one.name: one.default for one in declared if one.doc} | spec)


def spec_of(model: Any) -> Spec:
    """The spec of a model that has `get_params`, or keeps its constructor's arguments under their names."""
    if hasattr(model, "get_params"):
        arguments = model.get_params(deep=False)
    else:
        names = inspect.signature(type(model)).parameters
        if absent := [name for name in names if not hasattr(model, name)]:
            raise InputError(
                f"Cannot tell the `{absent[0]}` of a {type(model).__name__}. Give its type and parameters."
            )
        arguments = {name: getattr(model, name) for name in names}
    return Spec(type=name_of(type(model)), **arguments)


def specs_in(value: Any) -> Iterator[Spec]:
    """A spec and all those inside it."""
    if isinstance(value, Spec):
        yield value
    for inner in value.values() if isinstance(value, Spec) else value if isinstance(value, list) else ():
        yield from specs_in(inner)
