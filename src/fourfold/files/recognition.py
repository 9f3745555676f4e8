"""Finds the truth and the model's output by their usual names. It asks where two would fit."""

import re
from collections.abc import Callable, Collection, Iterable, Sequence
from functools import partial

import numpy as np

from fourfold.base.errors import listing
from fourfold.files import usual_names as names
from fourfold.files.numbers import holds_lists, sampled_numbers
from fourfold.files.selection import ChoiceError, Output, Selection, matches
from fourfold.files.spellings import Value, tidy_texts, value_of
from fourfold.files.table import Table, as_text
from fourfold.files.usual_names import LABEL, LOGIT, PRED, PROBABILITY, SCORE, TRUTH, mentions
from fourfold.inputs.names import bare_name, classes_named, is_numbered
from fourfold.inputs.numbers import rows_sum_to_one

_OUTPUT = PRED | SCORE | names.CONFIDENCE
_NOUNS = {"--truth": "the truth", "--pred": "the predictions", "--score": "the scores"}


def find_truth(table: Table, taken: Collection[str], outputs: Table) -> Selection:
    """`outputs` holds the model's output, and is `table` itself unless the truth has a file."""
    free = _free(table, taken)
    if not table.named and table is not outputs:
        return Selection(table, tuple(free))
    plain = [name for name in free if not mentions(name, _OUTPUT)]
    subjects = {names.subject(name) for name in outputs.columns if mentions(name, _OUTPUT)}
    tiers = [
        [name for name in plain if names.says_only(name, TRUTH)],
        [name for name in plain if names.says_only(name, LABEL)],
        [name for name in plain if mentions(name, TRUTH | LABEL)],
        [name for name in plain if names.subject(name) and names.subject(name) in subjects],
        [name for name in plain if names.words(name)[:1] == ("is",) and len(plain) == 1],
    ]
    for tier, candidates in enumerate(tiers):
        if tier > 1:
            candidates = [name for name in candidates if not _holds_fractions(table, name)]
        if len(candidates) == 1 or (tier in (2, 3) and _are_indicators(table, candidates)):
            return Selection(table, tuple(candidates))
        if candidates:
            raise _several(table, "--truth", candidates)
    if table is not outputs:
        shared = [name for name in free if matches(outputs, name)]
        for candidates in (shared, free):
            if len(candidates) == 1 or _are_indicators(table, candidates):
                return Selection(table, tuple(candidates))
    likely = sorted(plain, key=lambda name: abs(len(sampled_values(table, name)) - 2))
    likely.sort(key=lambda name: not mentions(name, names.LIKE_TRUTH))
    raise _none(table, "the truth", ["--truth", (likely or ["COLUMN"])[0]])


def find_output(table: Table, taken: Collection[str], truth: Selection) -> Output[Selection]:
    free = _free(table, taken)
    if not table.named and truth.table is not table:
        return _by_content(table, free)
    if len(truth.columns) > 1:
        output = _for_label_columns(table, free, truth)
    else:
        output = _for_one_column(table, free, truth)
    if truth.table is not table:
        same = [name for own in truth.columns for name in matches(table, own) if name in free]
        named = next((own.columns for own in output if own), ())
        if len(same) == len(truth.columns):
            if named and set(named) != set(same):
                raise _several(table, "--score" if output.scores else "--pred", [*named, *same])
            return _by_content(table, same)
        if not named and len(free) == len(truth.columns) == 1:
            return _by_content(table, free)
    if not any(output):
        flags = _likeliest_outputs(table, free, 1)
        raise _none(table, "predicted labels (--pred) or scores (--score)", flags)
    return output


def which_models(table: Table, taken: Collection[str]) -> ChoiceError:
    return ChoiceError(
        f"Say which columns of {table.name} to compare, the baseline first, or give a file for "
        f"each model. The columns are {listing(table.columns, 20)}.",
        _likeliest_outputs(table, _free(table, taken), 2),
    )


def _likeliest_outputs(table: Table, free: Sequence[str], count: int) -> list[str]:
    """The flags that would choose this many."""
    scores = [name for name in free if _holds_fractions(table, name)]
    scores.sort(key=lambda name: not _holds_probabilities(table, name))
    choices = [("--score", name) for name in scores]
    choices += [("--pred", name) for name in (*free, "COLUMN", "COLUMN") if name not in scores]
    return [word for choice in choices[:count] for word in choice]


def with_top_score(
    output: Output[Selection], truth: Selection, taken: Collection[str], asked: bool
) -> Output[Selection]:
    """Beside predictions of three or more classes, one probability is the top class's."""
    pred, scores, _ = output
    if not (pred and _is_single(pred) and _is_single(truth)) or output.top_score:
        return output
    table = pred.table
    classes = sampled_values(truth.table, *truth.columns) | sampled_values(table, *pred.columns)
    if len(classes) < 3:
        return output
    if scores is None:
        found = [name for name in _free(table, taken) if mentions(name, names.CONFIDENCE)]
    elif not _is_single(scores):
        return output
    else:
        kind = names.CONFIDENCE if asked else names.CONFIDENCE | SCORE
        found = [name for name in scores.columns if names.says_only(name, kind, PRED)]
    if len(found) == 1 and _holds_probabilities(table, found[0]):
        return Output(pred, None, Selection(table, (found[0],)))
    return output


def sampled_values(table: Table, column: str) -> set[Value]:
    return set(map(value_of, tidy_texts(as_text(table.sample(column)).unique()))) - {None}


def _for_one_column(table: Table, free: Sequence[str], truth: Selection) -> Output[Selection]:
    true_values = sampled_values(truth.table, *truth.columns)
    classes = [own for own in true_values if type(own) is not float]
    about = names.subject(truth.columns[0])
    scores = _class_columns(table, free, classes)  # type: ignore[arg-type]
    free = [name for name in free if name not in scores]
    predicted = [name for name in free if mentions(name, PRED) and not mentions(name, SCORE)]
    # Keras and Kaggle call a column of probabilities `y_pred` or `prediction`.
    fractional = [
        name
        for name in predicted
        if _holds_fractions(table, name) and not sampled_values(table, name) <= true_values
    ]
    labels = [name for name in predicted if name not in fractional]
    pred = _only(table, "--pred", [labels])
    if not scores:
        numeric = [
            name
            for name in free
            if mentions(name, SCORE) and not mentions(name, TRUTH) and name not in pred
        ]
        plainly = [name for name in numeric if names.says_only(name, SCORE, PRED)]
        probable = [name for name in numeric if mentions(name, PROBABILITY | LOGIT | PRED)]
        related = [name for name in numeric if about and names.subject(name) == about]
        numbered = [name for name in numeric if re.fullmatch(r"(?i)(p|score)\d+", name)]
        tiers = [list(dict.fromkeys(plainly + probable)), fractional + related, numbered]
        scores = _only(table, "--score", tiers, partial(_numbered_classes, table))
    return Output(_selected(table, pred), _selected(table, scores))


def _for_label_columns(table: Table, free: Sequence[str], truth: Selection) -> Output[Selection]:
    """The sets of columns that are named after the truth's columns."""
    sets: dict[bool, list[list[str]]] = {False: [], True: []}
    for family in _families(free, classes_named(free, truth.columns)):
        if len(family) == len(truth.columns):
            sets[any(_holds_fractions(table, name) for name in family)].append(family)
    for is_scores, families in sets.items():
        if len(families) > 1:
            flag = "--score" if is_scores else "--pred"
            raise _several(table, flag, [",".join(family) for family in families])
    pred, scores = (_selected(table, next(iter(own), ())) for own in sets.values())
    return Output(pred, scores)


def _class_columns(table: Table, free: Sequence[str], classes: Sequence[str]) -> list[str]:
    """Score columns named after classes. A sorted file shows only some classes at its top."""
    families = [
        family
        for family in _families(free, classes_named(free, classes))
        if any(_holds_fractions(table, name) for name in family)
        or all(mentions(name, PROBABILITY) for name in family)
    ]
    if len(families) > 1:
        raise _several(table, "--score", [",".join(family) for family in families])
    if not families:
        return []
    family = families[0]
    alike = [name for name in free if _affixes(name) == _affixes(family[0])]
    # R's `.pred_class` is spelled like `.pred_cat`, but holds the predicted labels.
    kin = [name for name in alike if name in family or not names.says_only(name, PRED)]
    if _affixes(family[0]) == ("", ""):
        kin = [name for name in kin if name in family or _holds_probabilities(table, name)]
        return kin if not _sum_to_one(table, family) and _sum_to_one(table, kin) else family
    # `score_0` and `score_1` could as well be two models.
    numbered_pair = len(kin) == 2 and all(map(is_numbered, kin))
    if numbered_pair and not (mentions(kin[0], LOGIT) or _sum_to_one(table, kin)):
        raise _several(table, "--score", kin)
    return kin


def _families(columns: Sequence[str], named: Sequence[object]) -> list[list[str]]:
    """The columns that name a class, grouped by the words around the class."""
    families: dict[tuple[str, str], list[str]] = {}
    for name, own in zip(columns, named, strict=True):
        if own is not None:
            families.setdefault(("", "") if name == own else _affixes(name), []).append(name)
    return list(families.values())


def _affixes(name: str) -> tuple[str, str]:
    before, _, after = name.rpartition(bare_name(name))
    return before.casefold(), after.casefold()


def _numbered_classes(table: Table, candidates: Sequence[str]) -> bool:
    """Whether these are one model's probabilities, in order: `prob0`, `prob1`, `prob2`."""
    parts = [re.fullmatch(r"(\D+)(\d+)", name) for name in candidates]
    stems, numbers = {part and part[1] for part in parts}, [int(part[2]) for part in parts if part]
    in_order = len(stems) == 1 and None not in stems and numbers == sorted(numbers)
    return in_order and _sum_to_one(table, candidates)


def _only(
    table: Table,
    flag: str,
    tiers: Iterable[Sequence[str]],
    belong_together: Callable[[Sequence[str]], bool] = lambda candidates: False,
) -> list[str]:
    candidates = next(filter(None, tiers), ())
    if len(candidates) > 1 and not belong_together(candidates):
        raise _several(table, flag, candidates)
    return list(candidates)


def _by_content(table: Table, columns: Sequence[str]) -> Output[Selection]:
    selection = _selected(table, columns)
    if any(_holds_fractions(table, name) for name in columns):
        return Output(scores=selection)
    return Output(pred=selection)


def _free(table: Table, taken: Collection[str]) -> list[str]:
    return [name for name in table.columns if name not in taken and not names.is_id(name)]


def _selected(table: Table, columns: Sequence[str]) -> Selection | None:
    return Selection(table, tuple(columns)) if columns else None


def _is_single(selection: Selection) -> bool:
    table, columns = selection
    return len(columns) == 1 and not holds_lists(table.sample(columns[0]))


def _holds_fractions(table: Table, column: str) -> bool:
    numbers = sampled_numbers(table.sample(column))
    return bool((numbers != numbers.round()).any())


def _holds_probabilities(table: Table, column: str) -> bool:
    numbers = sampled_numbers(table.sample(column))
    return bool(((numbers >= 0) & (numbers <= 1)).all()) and _holds_fractions(table, column)


def _are_indicators(table: Table, columns: Sequence[str]) -> bool:
    return bool(columns) and all(sampled_values(table, name) <= {0, 1} for name in columns)


def _sum_to_one(table: Table, columns: Sequence[str]) -> bool:
    samples = [sampled_numbers(table.sample(name)) for name in columns]
    # Only the first row is sure to line up where some cells are not numbers.
    rows = len(samples[0]) if len(set(map(len, samples))) == 1 else 1
    return all(map(len, samples)) and rows_sum_to_one(np.stack([own[:rows] for own in samples], 1))


def _several(table: Table, flag: str, candidates: Sequence[str]) -> ChoiceError:
    return ChoiceError(
        f"In {table.name}, each of {listing(candidates)} could be {_NOUNS[flag]}. The columns are "
        f"{listing(table.columns, 20)}. Choose with {flag}.",
        [flag, candidates[0]],
    )


def _none(table: Table, noun: str, flags: Sequence[str]) -> ChoiceError:
    return ChoiceError(
        f"No column of {table.name} has a usual name for {noun}. The columns are "
        f"{listing(table.columns, 20)}. Say which to use.",
        flags,
    )
