"""The same scores at two thresholds, in one table."""

from fourfold.base.phrases import MetricName, phrase
from fourfold.evaluation.report import Report
from fourfold.render.document import Document, Heading, Paragraph, Table, number


def trade_off_section(usual: Report, lower: Report) -> Document:
    names = ("tp", "fn", "fp", "recall", "precision", "f1", "accuracy")
    header = [
        phrase("threshold"),
        phrase("caught"),
        phrase("missed"),
        phrase("false alarms"),
        *map(MetricName, names[3:]),
    ]
    rows = [
        [str(report.threshold), *(number(report[name].value) for name in names)]
        for report in (usual, lower)
    ]
    lesson = phrase(
        "A lower threshold raises recall and lowers precision, while accuracy hardly moves. To "
        "find the one that suits your costs, use fourfold threshold."
    )
    return [
        Heading(phrase("The trade-off")),
        Table(header, rows, "<" + ">" * len(names)),
        Paragraph(lesson),
    ]
