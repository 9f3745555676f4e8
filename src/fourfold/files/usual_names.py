"""The names that people and their tools give to columns, in any case or spelling."""

import re
from functools import cache


def _set(spaced: str) -> frozenset[str]:
    return frozenset(spaced.split())


TRUTH = _set("true truth groundtruth gt actual actuals gold observed obs reference expected")
# These name the truth only where nothing names it more plainly.
LABEL = _set("label labels target targets y class outcome")
# These are too loose to act on, but good enough to suggest.
LIKE_TRUTH = _set("result status response diagnosis event answer")
PRED = _set("pred preds predict predicted prediction predictions hat")
PROBABILITY = _set("prob probs proba probas probability probabilities softmax")
LOGIT = frozenset(("logit", "logits"))
SCORE = PROBABILITY | LOGIT | {"score", "scores", "p"}
CONFIDENCE = frozenset(("confidence", "conf"))
_FILLER = _set("ground test val valid value values model positive pos raw name")
_ID = _set("id ids idx index guid uuid key unnamed rownames")
_KNOWN = TRUTH | LABEL | PRED | SCORE | CONFIDENCE | _FILLER
_REPEAT = re.compile(r" \(column \d+\)$")


def repeated(name: str, position: int) -> str:
    """What a column is called when another has the same name."""
    return f"{name} (column {position + 1})"


@cache
def words(name: str) -> tuple[str, ...]:
    """`y_true`, `yTrue`, `Y True` and `YTRUE` all give ("y", "true")."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", _REPEAT.sub("", name))
    found = re.findall(r"[^\W\d_]+|\d+", spaced.casefold())
    return tuple(part for word in found for part in _apart(word))


def _apart(word: str) -> tuple[str, ...]:
    cuts = ((word[:cut], word[cut:]) for cut in range(1, min(len(word), 14)))
    return next((pair for pair in cuts if _KNOWN.issuperset(pair)), (word,))


def mentions(name: str, kind: frozenset[str]) -> bool:
    return not kind.isdisjoint(words(name))


def says_only(name: str, kind: frozenset[str], beside: frozenset[str] = frozenset()) -> bool:
    """Whether the name has a word of this kind, and no word that could change its meaning."""
    return mentions(name, kind) and (kind | beside | LABEL | _FILLER).issuperset(words(name))


def subject(name: str) -> frozenset[str]:
    """What the name is about: `is_fraud` and `fraud_probability` are both about fraud."""
    return frozenset(words(name)) - _KNOWN - {"is", "has"}


def is_id(name: str) -> bool:
    own = words(name)
    is_row_number = own[:1] == ("row",) and own[1:] in ((), ("number",), ("num",), ("no",))
    return is_row_number or (bool(own) and (own[-1] in _ID or own[0] == "unnamed"))


def is_usual(name: str) -> bool:
    """Whether a cell with this text marks its row as the header."""
    if len(name) >= 40 or re.search(r"\d", name):  # spares splitting every number of a wide file
        return False
    return words(name) not in (("true",), ("y",)) and says_only(name, TRUTH | LABEL | PRED | SCORE)
