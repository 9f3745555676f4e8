"""The `fourfold` command."""

import gc
import os
import signal
import sys
from contextlib import suppress

import click

from fourfold import __version__
from fourfold.base.errors import InputError, Unmet, Unreachable
from fourfold.cli.compare import compare
from fourfold.cli.demo import demo
from fourfold.cli.explain import explain
from fourfold.cli.merge import merge
from fourfold.cli.output import fail, fall_short
from fourfold.cli.report import report
from fourfold.cli.threshold import threshold


@click.group(
    commands=[report, threshold, compare, merge, explain, demo],
    context_settings={"help_option_names": ["-h", "--help"]},
)
@click.version_option(__version__, message="fourfold %(version)s")
def app() -> None:
    """How good is a classifier, really?

    Exit status: 0 done, 1 a requirement is not met, 2 bad input or usage.
    """


def run(arguments: list[str]) -> int:
    """Run a command, and give its exit status."""
    try:
        with app.make_context("fourfold", list(arguments)) as context:
            app.invoke(context)
    except KeyboardInterrupt:
        return 130
    except click.exceptions.Exit as done:
        return done.exit_code
    except click.ClickException as misuse:
        misuse.show()
        return misuse.exit_code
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


def main() -> None:
    if hasattr(signal, "SIGPIPE"):
        signal.signal(signal.SIGPIPE, signal.SIG_DFL)  # end quietly under `| head`
    for stream in (sys.stdout, sys.stderr):
        stream.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    _tune_process()
    status = run(sys.argv[1:])
    for stream in (sys.stdout, sys.stderr):
        with suppress(OSError):  # `run` has reported it
            stream.flush()
    os._exit(status)  # taking the libraries apart would add a twentieth to a small report's time
