"""How each requirement fared."""

from collections.abc import Sequence
from math import isfinite
from typing import Any

from fourfold.base.phrases import phrase
from fourfold.evaluation.gates import Gate
from fourfold.render.document import Document, Heading, Note


def gates_section(gates: Sequence[Gate]) -> Document:
    notes: Document = [
        Note(
            phrase("met: {requirement}", requirement=own.requirement)
            if own.met
            else phrase("NOT MET: {requirement}", requirement=own.requirement),
            own.message,
        )
        for own in gates
    ]
    return [Heading(phrase("Requirements")), *notes] if notes else []


def gates_entry(gates: Sequence[Gate]) -> dict[str, Any]:
    """For strict JSON, which has no NaN or infinity."""
    listed = [
        own._asdict() | {"value": own.value if isfinite(own.value) else None} for own in gates
    ]
    return {"gates": listed} if listed else {}
