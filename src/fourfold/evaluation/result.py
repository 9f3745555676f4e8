"""How every result shows itself. The renderers are imported only when they are called."""


class Result:
    def __repr__(self) -> str:
        return self.to_text()

    def to_text(self) -> str:
        from fourfold.render.formats import render

        return render(self, "text")

    def to_markdown(self) -> str:
        from fourfold.render.formats import render

        return render(self, "markdown")
