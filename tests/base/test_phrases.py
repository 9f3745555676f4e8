import pickle

from fourfold.base.errors import RowError, listing
from fourfold.base.phrases import joined, phrase, quoted


def test_braces_in_users_text_are_not_a_template():
    inner = phrase("class {label}", label="{0} {label}")
    assert joined([inner, "", "{x}"], ", ") == "class {0} {label}, {x}"


def test_a_phrase_keeps_its_template_in_another_process():
    copy = pickle.loads(pickle.dumps(phrase("{rows:,} rows", rows=1000)))
    assert (copy, copy.template, copy.values) == ("1,000 rows", "{rows:,} rows", {"rows": 1000})


def test_long_lists_are_cut_short():
    assert quoted(["a", 1, "c"], 2) == listing(["a", 1, "c"], 2) == "'a', 1 and 1 more"
    assert quoted(["a", 1], 2) == listing(["a", 1], 2) == "'a', 1"


def test_a_row_error_keeps_its_parts_in_another_process():
    copy = pickle.loads(pickle.dumps(RowError("truth", 3, "a gap", "Fill it.", 2).moved_to(7)))
    assert (str(copy), copy.column) == ("truth has a gap in row 7 (counting from 0). Fill it.", 2)
