"""The code in a Markdown page, and the output that the page shows for it."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from markdown_it import MarkdownIt

INLINE_COMMAND = re.compile(r"([A-Z_]+=\S+ )*(\S*/)?(ltmn|curl|python3?|pytest|pip|make|docker(-compose)?) .+|\.ci/\S+")
ALIASES = {"bash": "sh", "shell": "sh", "py": "python"}
TIMING = re.compile(r"(?<=seconds)\W+[\d.e-]+|[\d.]+ m?s\b")


@dataclass(frozen=True)
class Snippet:
    page: str
    line: int
    language: str
    code: str
    shown: str = "..."  # what it prints, from the `text` fence after it
    inline: bool = False

    def __str__(self) -> str:
        return f"{self.page}:{self.line}"


def snippets_of(page: Path) -> list[Snippet]:
    """Every code block, and every command in the running text and the tables."""
    found: list[Snippet] = []
    previous = None
    for token in MarkdownIt().parse(page.read_text(encoding="utf-8")):
        if token.type == "fence" and token.info == "text" and previous in ("fence", "code_block"):
            found[-1] = replace(found[-1], shown=token.content)
        elif token.type in ("fence", "code_block"):
            found.append(Snippet(page.name, token.map[0] + 1, _language(token.info, token.content), token.content))
        for child in token.children or ():
            if child.type == "code_inline" and INLINE_COMMAND.fullmatch(child.content):
                found.append(Snippet(page.name, token.map[0] + 1, "sh", child.content, inline=True))
        previous = token.type
    return found


def _language(info: str, code: str) -> str:
    """A block that names no language, and is none of the others, has to work as shell commands."""
    if info:
        return ALIASES.get(info, info)
    return "json" if code.startswith("{") else "python" if code.startswith(("import ", "from ")) else "sh"


def commands_of(script: str) -> Iterator[tuple[str, str]]:
    """Each command of a shell script, and its output as the comment lines under it show it."""
    for command, comments in re.findall(r"(.+)\n((?:#.*\n)*)", script.replace("\\\n", "") + "\n"):
        yield command, re.sub(r"(?m)^#", "", comments) or "..."


def printed_by(code: str) -> str:
    """The output of Python code as its comments show it: those on a line with `print`, and those right under one."""
    lines = re.findall(r"(?m)^ *print\(.*\n(?: *#.*\n)*", code)
    return "...".join(["", *(" ".join(re.findall(r"(?m)(?:^ *|  )# (.*)", line)) for line in lines), ""])


def matches(shown: str, output: str) -> bool:
    """Blanks and timings aside. `...` stands for any text."""

    def plain(text: str) -> str:
        return "".join(TIMING.sub("", text).split())

    parts = re.split(r"(?:\.\.\.)+", plain(shown))
    return re.fullmatch(".*".join(map(re.escape, parts)), plain(output)) is not None
