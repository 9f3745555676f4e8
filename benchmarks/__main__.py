"""python -m benchmarks [SUITE...] [-k TEXT]"""

import argparse
import importlib
import pkgutil
import subprocess
import sys

from benchmarks import harness, suites


def run_suite(name, keyword):
    suite = importlib.import_module(f"benchmarks.suites.{name}")
    print(f"== {name} ({harness.machine()})", flush=True)
    if hasattr(suite, "main"):
        return suite.main()
    outcomes = {case.name: harness.run(case) for case in suite.cases() if keyword in case.name}
    missed = [case for case, (_, met) in outcomes.items() if not met]
    print(
        f"{len(outcomes) - len(missed)} of {len(outcomes)} targets met", *missed, sep="\n  missed: "
    )
    return 0 if all(equal for equal, _ in outcomes.values()) else 1


def main():
    known = [module.name for module in pkgutil.iter_modules(suites.__path__)]
    parser = argparse.ArgumentParser(description="Exits with 1 if any answers differ.")
    parser.add_argument("suites", nargs="*", metavar="SUITE", help=", ".join(known))
    parser.add_argument("-k", default="", metavar="TEXT", help="only cases whose name has this")
    arguments = parser.parse_args()
    if len(arguments.suites) == 1:
        return run_suite(arguments.suites[0], arguments.k)
    # A process each, so that one suite's libraries and threads do not slow the next.
    commands = [
        [sys.executable, "-m", "benchmarks", name, "-k", arguments.k]
        for name in arguments.suites or known
    ]
    return max([subprocess.call(command) for command in commands])


sys.exit(main())
