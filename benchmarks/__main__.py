"""python -m benchmarks [SUITE...] [-k PATTERN]"""

import argparse
import importlib
import pkgutil
import re
import subprocess
import sys

from benchmarks import harness, suites


def run_suite(name, keyword):
    suite = importlib.import_module(f"benchmarks.suites.{name}")
    print(f"== {name} ({harness.machine()})", flush=True)
    if hasattr(suite, "main"):
        return suite.main()
    all_agree, timed, missed = True, 0, []
    for case in suite.cases():
        if re.search(keyword, case.name):
            agreed, ratios = harness.run(case)
            all_agree, timed = all_agree and agreed, timed + len(ratios)
            missed += [(own, title) for title, own in ratios.items() if not case.is_met_by(own)]
    worst_first = (f"{ratio:.2f}x {title}" for ratio, title in sorted(missed))
    print(f"{timed - len(missed)} of {timed} targets met", *worst_first, sep="\n  missed: ")
    return 0 if all_agree else 1


def main():
    known = [module.name for module in pkgutil.iter_modules(suites.__path__)]
    parser = argparse.ArgumentParser(description="Exits with 1 if any answers differ.")
    parser.add_argument("suites", nargs="*", metavar="SUITE", help=", ".join(known))
    parser.add_argument("-k", default="", metavar="PATTERN", help="only cases whose name matches")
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
