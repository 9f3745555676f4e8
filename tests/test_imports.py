"""What is loaded when. Each check runs in a fresh process."""

import subprocess
import sys

import pytest

import fourfold as ff


def packages_loaded_by(code):
    script = (
        f"import sys; before = set(sys.modules)\n{code}\n"
        "print(*{name.partition('.')[0] for name in set(sys.modules) - before})"
    )
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    loaded = set(done.stdout.split()) - sys.stdlib_module_names - {"fourfold"}
    return {name for name in loaded if not name.startswith(("_", "cython"))}


@pytest.mark.parametrize(
    "code",
    [
        "import fourfold",
        "import fourfold as ff; ff.evaluate([0, 1], scores=[0.2, 0.9])['roc_auc'].value",
        "import fourfold as ff; ff.BinaryAccuracy()([0, 1], [0.2, 0.9])",
        "import fourfold as ff; ff.Accumulator().update_state(['a', 'b'], ['a', 'a'])",
    ],
)
def test_values_need_only_numpy(code):
    assert packages_loaded_by(code) <= {"numpy"}


def test_a_full_report_loads_no_dataframe_or_framework():
    code = (
        "import sys, fourfold as ff; str(ff.evaluate([0, 1, 1], scores=[0.2, 0.9, 0.4]))\n"
        "assert 'scipy.stats' not in sys.modules"
    )
    heavy = {"keras", "matplotlib", "narwhals", "pandas", "polars", "sklearn", "torch"}
    assert not packages_loaded_by(code) & heavy


@pytest.mark.parametrize("name", ff.__all__)
def test_every_public_name_is_there(name):
    assert getattr(ff, name).__name__ == name
    assert name in dir(ff)


def test_an_unknown_name_is_an_attribute_error():
    assert not hasattr(ff, "evaluation_of")
