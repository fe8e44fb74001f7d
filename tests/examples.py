"""Run the examples of a Markdown page in order, on the database at $HEXDB_URL.

Those are its `python`, `sql` and `console` blocks. An `sh` block needs the reader's own files or
machines, and is not run. A comment before a block may say `not run`, or `after PAGE`: the first
example of that page then runs first, to make its files.
"""

import os
import re
import shlex
import sys
from pathlib import Path

import psycopg

from hexdb.cli import app

BLOCK = re.compile(
    r"^(?: *<!-- (?:(?P<skip>not run)|after (?P<after>\S+)) -->\s*)?"
    r"^(?P<indent> *)```(?P<language>python|sql|console)\n(?P<code>.*?)^ *```$",
    re.MULTILINE | re.DOTALL,
)
COMMAND = re.compile(r"^(?:\$ )?hexdb ([^>\n]*)", re.MULTILINE)


def examples(page):
    """Each block's language, first line number and code."""
    text = page.read_text(encoding="utf-8")
    for block in BLOCK.finditer(text):
        if block["after"]:
            yield next(examples(page.parent / block["after"]))
        if not block["skip"]:
            code = re.sub(f"(?m)^{block['indent']}", "", block["code"])
            yield block["language"], text.count("\n", 0, block.start("code")) + 1, code


def commands(code):
    """The arguments of each line that calls hexdb."""
    lines = COMMAND.findall(code.replace("\\\n", ""))
    return [shlex.split(line, comments=True) for line in lines]


def run(page):
    names = {"__name__": "__main__"}
    with psycopg.connect(os.environ["HEXDB_URL"], autocommit=True) as connection:
        for language, line, code in examples(page):
            if language == "python":
                exec(compile("\n" * (line - 1) + code, page, "exec"), names)
            elif language == "console":
                for arguments in commands(code):
                    if status := app(arguments, standalone_mode=False):
                        sys.exit(f"{page}:{line}: hexdb {arguments[0]} exited with {status}")
            else:
                try:
                    connection.execute(code)
                except psycopg.Error as error:
                    sys.exit(f"{page}:{line}: {error}")


if __name__ == "__main__":
    run(Path(sys.argv[1]))
