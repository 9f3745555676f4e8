"""How every result shows itself. The renderers are imported only when they are called."""

import os
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any, Self

from fourfold.base.errors import Unmet
from fourfold.evaluation.estimate import Estimate
from fourfold.evaluation.gates import Gate, gate
from fourfold.formulas.requirements import Requirement, read_requirements

if TYPE_CHECKING:
    from matplotlib.axes import Axes


class Result:
    def require(self, *requirements: str | Iterable[str]) -> Self:
        """Raise `Unmet` unless every requirement, such as "recall>=0.9", holds."""
        if unmet := [own for own in self.gates(*requirements) if not own.met]:
            lines = (f"{own.requirement} is not met: {own.message}" for own in unmet)
            raise Unmet("\n".join(lines), unmet)
        return self

    def gates(self, *requirements: str | Iterable[str]) -> list[Gate]:
        """How each requirement fares, without raising if one is not met."""
        return [
            gate(requirement, whose, estimate)
            for requirement in read_requirements(requirements)
            for whose, estimate in self._estimates_for(requirement)
        ]

    def _estimates_for(self, requirement: Requirement) -> list[tuple[str, Estimate]]:
        """Each estimate that must meet it, and whose it is: a model's name, say, or ""."""
        raise NotImplementedError

    def __repr__(self) -> str:
        return self.to_text()

    def to_text(self, lang: str = "en") -> str:
        from fourfold.render.formats import render

        return render(self, "text", lang=lang)

    def to_markdown(self, lang: str = "en") -> str:
        from fourfold.render.formats import render

        return render(self, "markdown", lang=lang)

    def to_html(self, path: str | os.PathLike[str] | None = None, lang: str = "en") -> str | None:
        """Write a page that works offline; with no `path`, return it as text."""
        from fourfold.render.page import html, write_html

        page = html(self, lang)
        if path is None:
            return page
        write_html(path, page)
        return None

    def plot(
        self, kind: str | None = None, ax: "Axes | None" = None, *, lang: str = "en", **options: Any
    ) -> "Axes":
        """Draw on `ax`, or on a new figure, and return the axes.

        Args:
            kind: "confusion", "roc", "pr", "det", "gain", "lift", "calibration", "decision",
                "threshold", "scores", "slices" or "classes"; for a comparison, a curve or
                "differences".
            options: `label` for one class's curve; `normalize` ("true", "pred" or "all") for the
                matrix; `metric` for slices and classes; `most` for how many of them to show.
        """
        from fourfold.render.drawing import draw
        from fourfold.render.language import language
        from fourfold.render.plots import chart_of

        return draw(chart_of(self, kind, **options), ax, language(lang))

    def _repr_html_(self) -> str:
        from fourfold.render.page import html

        return html(self, whole_page=False)
