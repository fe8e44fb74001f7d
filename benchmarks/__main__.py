"""`make bench`: hexdb beside its peers, on one server and one data set. Prints Markdown.

`python -m benchmarks ports FILE` compares voyages with published distances, which you supply.
`python -m benchmarks planet FREQUENCY...` loads the globe packed, and crosses it.
"""

import argparse
import sys

from benchmarks import (
    areas,
    forecast,
    ground,
    growth,
    layers,
    loading,
    lookup,
    marks,
    packed,
    page,
    planet,
    ports,
    refresh,
    roads,
    routing,
    streaming,
)
from benchmarks.harness import Bench

TOPICS = {
    "loading": loading,
    "lookup": lookup,
    "routing": routing,
    "marks": marks,
    "ground": ground,
    "roads": roads,
    "forecast": forecast,
    "growth": growth,
    "layers": layers,
    "areas": areas,
    "streaming": streaming,
    "refresh": refresh,
    "page": page,
    "packed": packed,
}
COMMANDS = {"planet": planet, "ports": ports}


def main() -> None:
    if len(sys.argv) > 1 and sys.argv[1] in COMMANDS:
        COMMANDS[sys.argv[1]].main(sys.argv[2:])
        return
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("topics", nargs="*", metavar="TOPIC", help=f"any of: {', '.join(TOPICS)}")
    topics = parser.parse_args().topics or list(TOPICS)
    if unknown := set(topics) - set(TOPICS):
        parser.error(f"there is no topic {unknown.pop()}")
    with Bench.open() as bench:
        print(bench.describe())
        for topic in topics:
            print(f"\n### {topic.capitalize()}\n")
            TOPICS[topic].run(bench)


if __name__ == "__main__":
    main()
