"""Weka's scheme strings, such as `AdaBoostM1 -I 50 -W weka.classifiers.bayes.NaiveBayes`."""

import shlex
from collections.abc import Callable
from typing import Any, NamedTuple

from ensemble.core.errors import InputError, quoted, suggestion
from ensemble.registry.specs import Spec, with_defaults

MAX_NESTING = 16


class _Flag(NamedTuple):
    parameter: str | None = None
    """None if the flag changes only what Weka prints."""
    value: Callable[[int], Any] | None = None
    """From the whole number after the flag. None for a switch."""


_EVERYWHERE = {
    "-output-debug-info": _Flag(),
    "-do-not-check-capabilities": _Flag(),
    "-num-decimal-places": _Flag(None, int),
    "-batch-size": _Flag(None, int),
}
_ITERATED = {"-I": _Flag("n_estimators", int), "-S": _Flag("random_state", int), "-W": _Flag("estimator")}

SCHEMES: dict[str, tuple[str, dict[str, _Flag]]] = {
    "AdaBoostM1": (
        "adaboost_m1",
        _ITERATED | {"-P": _Flag("weight_threshold", int), "-Q": _Flag("resample"), "-resume": _Flag("warm_start")},
    ),
    "Bagging": (
        "bagging",
        _ITERATED
        | {
            "-P": _Flag("max_samples", lambda percent: percent / 100),
            "-O": _Flag("oob_score"),
            "-num-slots": _Flag("n_jobs", lambda slots: slots or -1),
            "-print": _Flag(),
        },
    ),
    "DecisionStump": ("stump", {}),
    "NaiveBayes": ("naive_bayes", {"-O": _Flag()}),
}

_NEAREST_SCHEME = {
    "J48": "{type: tree, max_depth: null, criterion: entropy, min_samples_leaf: 2}, which does not prune",
    "REPTree": "{type: tree, max_depth: null, criterion: entropy, min_samples_leaf: 2}, which does not prune",
    "SimpleCart": "{type: tree, max_depth: null}, which does not prune",
    "RandomTree": "{type: tree, max_depth: null, criterion: entropy, max_features: log2}",
    "RandomForest": "{type: random_forest}",
    "LogitBoost": "{type: real_adaboost}",
    "Vote": "{type: vote, estimators: [...]}",
    "OneR": "{type: stump}",
    "IBk": '{type: "sklearn.neighbors:KNeighborsClassifier"}',
    "SMO": '{type: "sklearn.svm:SVC"}',
    "Logistic": '{type: "sklearn.linear_model:LogisticRegression"}',
}
_NEAREST_FLAG = {
    (
        "NaiveBayes",
        "-K",
    ): "The nearest is NaiveBayes without it, which fits normal distributions, not kernel densities.",
    ("NaiveBayes", "-D"): "The nearest is NaiveBayes without it, which fits normal distributions, not intervals.",
    ("Bagging", "-represent-copies-using-weights"): "The nearest is Bagging without it, which never copies rows.",
    ("Bagging", "-store-out-of-bag-predictions"): "The nearest is -O, which gives the out-of-bag score.",
    ("Bagging", "-output-out-of-bag-complexity-statistics"): "The nearest is -O, which gives the out-of-bag score.",
}
_EVALUATION = {"-t": "the DATA argument", "-T": "--test", "-x": "--folds", "-s": "--seed", "-c": "--target"}


def looks_like_weka(text: str) -> bool:
    first, *rest = text.split() or [""]
    named = first.rpartition(".")[2] in {*SCHEMES, *_NEAREST_SCHEME} or first.startswith("weka.")
    return named or (bool(rest) and rest[0].startswith("-") and ":" not in first and first[:1].isalpha())


def weka_spec(scheme: str) -> Spec:
    """The spec of the same model. What we lack is refused by name."""
    return _scheme(_words(scheme), depth=1)


def _words(text: str) -> list[str]:
    try:
        return shlex.split(text) or [""]
    except ValueError as error:
        raise InputError(f"Cannot read the Weka scheme {quoted(text)}: {error}.") from None


def _scheme(words: list[str], depth: int) -> Spec:
    if depth > MAX_NESTING:
        raise InputError(f"Too much nesting in a Weka scheme: the limit is {MAX_NESTING} levels.")
    name = words[0].rpartition(".")[2]
    if name not in SCHEMES:
        hint = f"The nearest is {_NEAREST_SCHEME[name]}." if name in _NEAREST_SCHEME else suggestion(name, SCHEMES)
        raise InputError(f"Ensemble does not have Weka's scheme {quoted(name)}. {hint}")
    split = words.index("--") if "--" in words else len(words)
    settings, inner = _settings(name, words[1:split]), words[split + 1 :]
    if name == "Bagging" and "estimator" not in settings:
        hint = f"Name a learner with -W, or use {{type: bagging}} over the nearest: {_NEAREST_SCHEME['REPTree']}."
        raise InputError(f"Without -W, Weka's Bagging uses REPTree, which Ensemble does not have. {hint}")
    if "-W" in SCHEMES[name][1]:
        settings["estimator"] = _scheme([*_words(settings.get("estimator", "DecisionStump")), *inner], depth + 1)
    elif inner:
        raise InputError(f"{name} has no base learner to take the flags after --.")
    return with_defaults(Spec(type=SCHEMES[name][0], **settings))


def _settings(name: str, words: list[str]) -> dict[str, Any]:
    flags, settings, remaining = SCHEMES[name][1] | _EVERYWHERE, {}, iter(words)
    for word in remaining:
        if word not in flags:
            raise InputError(f"Ensemble's {name} does not have the flag {quoted(word)}. {_flag_hint(name, word)}")
        parameter, convert = flags[word]
        if parameter in settings:
            raise InputError(f"{name} is given {word} twice. Flags for its base learner go after --.")
        value: Any = next(remaining, "") if convert or word == "-W" else True
        if convert and not (value.removeprefix("-").isdecimal() and len(value) < 20):
            raise InputError(f"{name}'s {word} must be followed by a whole number, not {quoted(value)}.")
        if parameter:
            settings[parameter] = convert(int(value)) if convert else value
    return settings


def _flag_hint(name: str, flag: str) -> str:
    if flag in _EVALUATION:
        return f"In Weka it belongs to the evaluation; use {_EVALUATION[flag]}."
    own = ", ".join(SCHEMES[name][1])
    return _NEAREST_FLAG.get((name, flag), f"It has {own}." if own else "It has none of its own.")
