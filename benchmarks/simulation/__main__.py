"""python -m benchmarks.simulation [TABLE...] [--quick]"""

import argparse
import importlib

TABLES = ("intervals", "averages", "paired", "hard", "findings", "thresholds")

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description="Prints Markdown tables.")
    parser.add_argument("tables", nargs="*", metavar="TABLE", help=", ".join(TABLES))
    parser.add_argument("--quick", action="store_true", help="a tenth of the runs")
    arguments = parser.parse_args()
    for name in arguments.tables or TABLES:
        table = importlib.import_module(f"benchmarks.simulation.{name}").table(arguments.quick)
        print(f"## {name}\n\n{table}\n", flush=True)
