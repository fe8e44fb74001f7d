"""Run the Python and SQL blocks of a Markdown page in order, on the database at $HEXDB_URL."""

import os
import re
import sys
from pathlib import Path

import psycopg

BLOCK = re.compile(
    r"^(?P<skip> *<!-- not run -->\s*)?^(?P<indent> *)```(?P<language>python|sql)\n"
    r"(?P<code>.*?)^ *```$",
    re.MULTILINE | re.DOTALL,
)


def examples(page):
    """Each block's language, first line number and code."""
    text = page.read_text(encoding="utf-8")
    for block in BLOCK.finditer(text):
        if not block["skip"]:
            code = re.sub(f"(?m)^{block['indent']}", "", block["code"])
            yield block["language"], text.count("\n", 0, block.start("code")) + 1, code


def run(page):
    names = {"__name__": "__main__"}
    with psycopg.connect(os.environ["HEXDB_URL"], autocommit=True) as connection:
        for language, line, code in examples(page):
            if language == "python":
                exec(compile("\n" * (line - 1) + code, page, "exec"), names)
                continue
            try:
                connection.execute(code)
            except psycopg.Error as error:
                sys.exit(f"{page}:{line}: {error}")


if __name__ == "__main__":
    run(Path(sys.argv[1]))
