"""The `fourfold` command."""

import gc
import os
import signal
import sys
from typing import Annotated

import typer

from fourfold import __version__
from fourfold.base.errors import InputError, Unmet, Unreachable
from fourfold.cli.compare import compare
from fourfold.cli.demo import demo
from fourfold.cli.explain import explain
from fourfold.cli.merge import merge
from fourfold.cli.output import fail, fall_short
from fourfold.cli.report import report
from fourfold.cli.threshold import threshold

app = typer.Typer(
    add_completion=False,
    context_settings={"help_option_names": ["-h", "--help"]},
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
app.command()(report)
app.command()(threshold)
app.command()(compare)
app.command()(merge)
app.command()(explain)
app.command()(demo)


def _show_version(asked: bool) -> None:
    if asked:
        print(f"fourfold {__version__}")
        raise typer.Exit


@app.callback()
def _fourfold(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Show the version.")
    ] = False,
) -> None:
    """How good is a classifier, really?

    Exit status: 0 done, 1 a requirement is not met, 2 bad input or usage.
    """


def run(arguments: list[str]) -> int:
    """Run a command, and give its exit status."""
    try:
        app(arguments, prog_name="fourfold")
    except KeyboardInterrupt:  # typer catches only one that comes while the command runs
        return 130
    except SystemExit as done:
        return int(done.code or 0)
    except (Unmet, Unreachable) as error:
        return fall_short(error)
    except (InputError, OSError, MemoryError) as error:
        return fail(error, arguments)
    return 0


def _tune_process() -> None:
    """Settings that suit a short process, and that the library must not impose on its caller."""
    # The collector would walk the libraries' objects again and again while they are imported.
    gc.set_threshold(200_000)
    # fourfold runs its own threads, and those of OpenBLAS would spin beside them.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # Once glibc has freed a block this large it reuses smaller ones, instead of asking the
    # kernel for fresh pages for each block of a file.
    bytes(31 << 20)


def main() -> None:
    if hasattr(signal, "SIGPIPE"):
        signal.signal(signal.SIGPIPE, signal.SIG_DFL)  # end quietly under `| head`
    for stream in (sys.stdout, sys.stderr):
        stream.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    _tune_process()
    status = run(sys.argv[1:])
    gc.freeze()  # saves a last collection at exit
    sys.exit(status)
