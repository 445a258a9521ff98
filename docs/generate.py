"""Write the generated parts of the manual: the API reference, and the output of the examples.

Usage: python docs/generate.py [PAGE ...]      such as README, tutorial or api; by default all

The API reference is everything below MARKER in api.md. It comes from the signatures and
docstrings of the public names, and from the members that are listed in
tests/releases/interface.txt.

A page's code blocks are run in order, in one empty folder. The first line of a block decides how:

    ```sh               Each line is a command. Add status=2 if the commands must exit with 2.
    ```python           A script.
    # folder/name.py    A block of any language that starts with such a comment is that file.
    ```bash, ```py      Shown, but not run.
    ```text output      Filled with what the example above it printed.
    ```json output      The same, shortened: numbers are rounded, and lists keep their first item.

Speeds and durations are shown as "...", and paths are relative to the folder. An output block
takes these options after the word "output":

    lines=8             Show only the first 8 lines.
    from=Rules          Start at the first line that begins with this word.
    stderr              Show the messages, and not the results.
    varies              Its numbers differ between machines, so compare only its words.
"""

import ast
import fnmatch
import functools
import inspect
import json
import os
import re
import shlex
import subprocess
import sys
import tempfile
import textwrap
import typing
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import yatzy_sim
from yatzy_sim import gym
from yatzy_sim.support.arguments import SHARED_ARGUMENTS

ROOT = Path(__file__).resolve().parents[1]
PAGES = {page.stem: page for page in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]}
PUBLIC = {name: getattr(home, name) for home in (yatzy_sim, gym) for name in home.__all__}
MARKER = "<!-- docs/generate.py writes the rest of this page. To change it, edit a docstring. -->\n"
WIDTH = 100

TOPICS = {
    "Bot classes": "Strategy BatchStrategy ValueStrategy",
    "What a bot sees": "View ColumnTotals Opponent Views Opponents States",
    "Rule sets": "load_rules Rules Column compare_rules RulesComparison",
    "The toolkit": "holds outcomes best_* plan_turn TurnPlan look_up_holds",
    "Search": "Game rollouts Rollout",
    "Optimal play": "advise Move solve Solution TargetSolution TwoPlayerSolution",
    "Learned values": "learn Learning load_learned",
    "Tournaments": "tournament match sweep load_run Run rerun Rerun write_csv write_feedback",
    "Leagues": "league League",
    "Judging a bot": "check CheckReport evaluate Evaluation exact Distribution compare Comparison",
    "Improving a bot": "review Review replay Replay Replays tune Tuning moves MoveFile",
    "Logs of scores": "ScoreReview PlayerScores",
    "Guides": "guide Guide load_sheet CheatSheet",
    "Charts": "write_report plot_*",
    "Machine learning": "PolicyStrategy observe_moves aec_env sb3_vec_env",
    "Errors and array types": "InputError StrategyError CheckError Bools Ints Floats",
}

BLOCK = re.compile(r"^```(\w+)([^\n]*)\n(.*?)^```", re.MULTILINE | re.DOTALL)
NUMBER = r"[-+]?\d[\d,.]*"
PROGRAMS = {
    "yatzy-sim": [sys.executable, "-m", "yatzy_sim"],
    "pytest": [sys.executable, "-m", "pytest"],
}


def main(names: list[str]) -> None:
    if unknown := set(names) - set(PAGES):
        sys.exit(f"There is no page {min(unknown)}. Choose from: {', '.join(PAGES)}.")
    for name in names or PAGES:
        print(name, flush=True)
        page = PAGES[name]
        text = api_page() if name == "api" else page.read_text("utf-8")
        page.write_text(run_examples(text)[0], "utf-8")


# The examples


def run_examples(page: str) -> tuple[str, str]:
    """Run a page's examples. Return the page with fresh outputs, and all that went to stdout."""
    printed: list[tuple[str, str]] = []

    def visit(block: re.Match[str]) -> str:
        language, header, body = block.groups()
        options = dict(word.partition("=")[::2] for word in header.split())
        if "output" in options:
            stdout, stderr = printed[-1]
            fresh = shortened(stderr if "stderr" in options else stdout, language, options)
            if comparable(fresh, options) != comparable(body, options):
                return f"```{language}{header}\n{fresh}```"
        elif named := re.match(r"# ([\w/]+\.\w+)\n", body):
            (folder / named[1]).parent.mkdir(exist_ok=True)
            (folder / named[1]).write_text(body, "utf-8")
        elif language == "python":
            printed.append(run([[sys.executable, "-c", body]], folder))
        elif language == "sh":
            lines = body.replace("\\\n", "").splitlines()
            commands = [shlex.split(line, comments=True) for line in lines]
            printed.append(run(commands, folder, int(options.get("status", 0))))
        return block[0]

    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch, "work").resolve()
        folder.mkdir()
        return BLOCK.sub(visit, page), "".join(stdout for stdout, _ in printed)


def run(commands: list[list[str]], folder: Path, status: int = 0) -> tuple[str, str]:
    """Run commands as a new user would, with an empty cache. Return their stdout and stderr."""
    environment = os.environ | {
        "PATH": os.pathsep.join([str(Path(sys.executable).parent), *os.get_exec_path()]),
        "PYTHONPATH": str(ROOT),
        "PYTHONUTF8": "1",
        "YATZY_SIM_CACHE": str(folder.with_name("cache")),
        "YATZY_SIM_DATA": str(folder.with_name("data")),
        "YATZY_SIM_PLUGINS": "",
    }
    stdout = stderr = ""
    for program, *words in commands:
        command = [*PROGRAMS.get(program, [program]), *words]
        result = subprocess.run(
            command, cwd=folder, env=environment, input="", capture_output=True, encoding="utf-8"
        )
        if result.returncode != status:
            raise RuntimeError(f"{command} exited with {result.returncode}:\n{result.stderr}")
        stdout += result.stdout.replace(f"{folder}/", "")
        stderr += result.stderr.replace(f"{folder}/", "")
    return stdout, stderr


def shortened(output: str, language: str, options: dict[str, str]) -> str:
    """Return the part of an output that its block shows."""
    if not output.strip():
        raise RuntimeError(f"An example printed nothing for its output block {options}.")
    if language == "json":
        output = json_sample(json.loads(output))
    lines = [line.rstrip() for line in without_timings(output.strip("\n")).splitlines()]
    if "from" in options:
        first = next(at for at, line in enumerate(lines) if line.startswith(options["from"]))
        lines = ["...", *lines[first:]]
    limit = int(options.get("lines", len(lines)))
    if len(lines) > limit:
        lines = [*lines[:limit], "..."]
    return "\n".join(lines) + "\n"


def json_sample(value: Any, indent: str = "") -> str:
    """Write JSON compactly, with rounded numbers and only the start of each long collection."""
    inner = indent + "  "
    if isinstance(value, list) and value and not isinstance(value[0], int):
        return f"[{json_sample(value[0], indent)}{', ...' if len(value) > 1 else ''}]"
    if not isinstance(value, dict) or not value:
        return json.dumps(round(value, 3) if isinstance(value, float) else value)
    items = [f'"{key}": {json_sample(item, inner)}' for key, item in value.items()]
    if len(items) > 4 and set(map(type, value.values())) in ({int}, {float}, {dict}):
        items = [*items[:2], "..."]
    if len(line := ", ".join(items)) + len(indent) < WIDTH - 30:
        return f"{{{line}}}"
    return f"{{\n{inner}" + f",\n{inner}".join(items) + f"\n{indent}}}"


def without_timings(output: str) -> str:
    """Replace speeds and durations with "...", because they depend on the machine."""
    output = re.sub(rf"{NUMBER} (s|seconds?|minutes?|hours?)\b", "... seconds", output)
    output = re.sub(rf"{NUMBER}(?= games (a|per) second)", "...", output)
    output = re.sub(rf'(seconds?": ){NUMBER}(?<!,)', r"\1...", output)
    lines = []
    column = None  # where the speed column starts, while we are in a table that has one
    for line in output.splitlines():
        if header := re.search(r" +( speed| games/s| games (a|per) second)$", line):
            column = header.start()
            line = f"{line[:column]} {header[1]}"
            width = len(line) - column
        elif not line:
            column = None
        elif column:
            line = line[:column] + "...".rjust(width)
        lines.append(line)
    return "\n".join(lines)


def comparable(output: str, options: dict[str, str]) -> str:
    """Return an output without what may differ between two correct runs."""
    output = re.sub(r"(?m)^ *[~^]+\n", "", output)  # each Python underlines tracebacks differently
    return re.sub(NUMBER, "N", output) if "varies" in options else output


# The API reference


def api_page() -> str:
    """Return api.md: its introduction as it is, and then the reference."""
    topics = {
        topic: [
            name
            for pattern in patterns.split()
            for name in PUBLIC
            if fnmatch.fnmatchcase(name, pattern)
        ]
        for topic, patterns in TOPICS.items()
    }
    if missing := set(PUBLIC).difference(*topics.values()):
        raise RuntimeError(f"Add {sorted(missing)} to TOPICS in docs/generate.py.")
    contents = [
        f"- **{topic}:** {', '.join(f'[`{name}`](#{anchor(name)})' for name in names)}"
        for topic, names in topics.items()
    ]
    parts = ["## Contents", "\n".join(contents), "## Common arguments"]
    parts.append("These mean the same in every function that does not describe them itself.")
    parts.append(bullets(SHARED_ARGUMENTS))
    described: dict[tuple[type, str], str] = {}
    for topic, names in topics.items():
        parts.append(f"## {topic}")
        for name in names:
            thing = PUBLIC[name]
            if inspect.isfunction(thing):
                parts += [f"### `{name}`", signature(name, thing), *prose(inspect.getdoc(thing))]
            elif inspect.isclass(thing):
                parts += [f"### class `{name}`", *class_parts(name, thing, described)]
            else:
                dtype = name.lower().removesuffix("s")
                parts += [f"### `{name}`", f"A NumPy array of {dtype} values, for annotations."]
    introduction = PAGES["api"].read_text("utf-8").partition(MARKER)[0]
    return introduction + MARKER + "\n" + "\n\n".join(filter(None, parts)) + "\n"


def anchor(name: str) -> str:
    return f"class-{name.lower()}" if inspect.isclass(PUBLIC[name]) else name.lower()


def class_parts(path: str, cls: type, described: dict[tuple[type, str], str]) -> Iterator[str]:
    """Describe a class and its members. `described` says under which class each member stands."""
    yield from prose(inspect.getdoc(cls))
    bases = [
        f"`{base.__name__}`"
        for base in cls.__bases__
        if base.__name__ in PUBLIC or issubclass(base, Exception)
    ]
    if bases:
        yield f"It is a subclass of {' and '.join(bases)}."
    attributes, methods = {}, []
    inherited: dict[str, list[str]] = {}
    pinned = pinned_members()
    wanted = {*pinned.get(path, ()), *getattr(cls, "__abstractmethods__", ())}
    wanted.update(entries(sections(inspect.getdoc(cls)).get("Attributes", "")))
    for name, owner in member_owners(cls).items():
        if name not in wanted:
            continue
        member = getattr(cls, name, None)
        if (first := described.setdefault((owner, name), path)) != path:
            inherited.setdefault(first, []).append(f"`{name}`")
        elif inspect.isfunction(member) or inspect.ismethod(member):
            methods += [f"#### `{path}.{name}`", signature(name, member)]
            methods += prose(inspect.getdoc(member))
        else:
            attributes[declaration(owner, name)] = attribute_text(cls, name)
    if attributes:
        yield bullets(attributes)
    for first, names in inherited.items():
        yield f"It also has these members of `{first}`: {', '.join(names)}."
    yield from methods
    for nested in pinned:  # such as "Review.worst[]", the items of a list
        if held := re.fullmatch(rf"{re.escape(path)}\.(\w+)(\[\])?", nested):
            hint = typing.get_type_hints(cls)[held[1]]
            item = typing.get_args(hint)[0] if typing.get_args(hint) else hint
            yield f"#### `{nested}`"
            yield from class_parts(nested, item, described)


def pinned_members() -> dict[str, set[str]]:
    """Return the public members of each class, from the snapshot of the interface."""
    members: dict[str, set[str]] = {}
    snapshot = (ROOT / "tests/releases/interface.txt").read_text("utf-8")
    for line in snapshot.partition("[members]\n")[2].partition("\n\n")[0].splitlines():
        name, _, member = line.partition("(")[0].rpartition(".")
        members.setdefault(name, set()).add(member)
    return members


def own_classes(cls: type) -> list[type]:
    return [base for base in cls.__mro__ if base.__module__.startswith("yatzy_sim")]


def member_owners(cls: type) -> dict[str, type]:
    """Map each member to the class that defines it, in the order of the source."""
    owners: dict[str, type] = {}
    for base in own_classes(cls):
        listed = entries(sections(inspect.getdoc(base)).get("Attributes", ""))
        for name in [*statements(base), *listed]:
            owners.setdefault(name, base)
    return owners


@functools.cache
def statements(cls: type) -> dict[str, tuple[ast.stmt, str]]:
    """Map each name that a class defines to its statement, and to its docstring."""
    return definitions(source_tree(cls).body)


def definitions(body: list[ast.stmt], prefix: str = "") -> dict[str, tuple[ast.stmt, str]]:
    """Find the methods in a body, and the assignments to names that start with `prefix`."""
    found: dict[str, tuple[ast.stmt, str]] = {}
    for node, following in zip(body, [*body[1:], None], strict=True):
        if isinstance(node, ast.FunctionDef) and node.name == "__init__":
            found = definitions(node.body, "self.") | found
        elif isinstance(node, ast.FunctionDef):
            found[node.name] = node, ast.get_docstring(node) or ""
        elif isinstance(node, ast.AnnAssign | ast.Assign):
            target = node.target if isinstance(node, ast.AnnAssign) else node.targets[0]
            text = ""
            if isinstance(following, ast.Expr) and isinstance(following.value, ast.Constant):
                text = inspect.cleandoc(str(following.value.value))
            for name in re.findall(rf"\b{re.escape(prefix)}(\w+)", ast.unparse(target)):
                found[name] = node, text
    return found


def source_tree(thing: Any) -> Any:
    return ast.parse(textwrap.dedent(inspect.getsource(thing))).body[0]


def declaration(cls: type, name: str) -> str:
    """Return an attribute's name with its type, and with its value if it is a class setting."""
    node, _ = statements(cls).get(name, (None, ""))
    if isinstance(node, ast.FunctionDef) and node.returns:
        return f"{name}: {annotation(node.returns)}"
    if not isinstance(node, ast.AnnAssign):
        return name
    if setting := re.fullmatch(r"ClassVar\[(.*)\]", annotation(node.annotation)):
        return f"{name}: {setting[1]} = {getattr(cls, name)!r}"
    return f"{name}: {annotation(node.annotation)}"


def attribute_text(cls: type, name: str) -> str:
    """Return an attribute's own docstring, or else its entry under "Attributes:"."""
    for base in own_classes(cls):
        listed = entries(sections(inspect.getdoc(base)).get("Attributes", ""))
        if text := statements(base).get(name, (None, ""))[1] or listed.get(name):
            return " ".join(sections(text)[""].split())
    return ""


def signature(name: str, function: Callable[..., Any]) -> str:
    """Return a signature with the types as the source spells them, and the defaults as values."""
    node = source_tree(function)
    types = {arg.arg: arg.annotation for arg in ast.walk(node.args) if isinstance(arg, ast.arg)}
    parts: list[str] = []
    unbound = getattr(function, "__func__", function)
    for key, parameter in inspect.signature(unbound).parameters.items():
        if parameter.kind is parameter.KEYWORD_ONLY and not any(p[0] == "*" for p in parts):
            parts.append("*")
        stars = {"VAR_POSITIONAL": "*", "VAR_KEYWORD": "**"}.get(parameter.kind.name, "")
        default = "" if parameter.default is parameter.empty else f" = {parameter.default!r}"
        hint = f": {annotation(types[key])}" if types[key] else ""
        parts.append(f"{stars}{key}{hint}{default}")
    returns = annotation(node.returns)
    text = f"def {name}({', '.join(parts)}) -> {returns}"
    if len(text) > WIDTH:
        text = "\n".join([f"def {name}(", *(f"    {part}," for part in parts), f") -> {returns}"])
    if inspect.ismethod(function):
        text = f"@classmethod\n{text}"
    return f"```py\n{text}\n```"


def annotation(node: Any) -> str:
    text = ast.unparse(node)
    return text if "Literal" in text else text.replace("'", "")


def prose(docstring: str | None) -> Iterator[str]:
    """Turn a docstring into Markdown. The attributes are left to `class_parts`."""
    for title, body in sections(docstring).items():
        if not title:
            yield body
        elif title.startswith("Example"):
            yield f"```pycon\n{body}\n```"
        elif title in ("Args", "Raises"):
            own = {k: text for k, text in entries(body).items() if SHARED_ARGUMENTS.get(k) != text}
            if own:
                yield f"**{'Arguments' if title == 'Args' else title}**\n\n{bullets(own)}"
        elif title != "Attributes":
            yield f"**{title}:** {body}"


def sections(docstring: str | None) -> dict[str, str]:
    """Split a Google-style docstring by its headings. The opening text has the heading ""."""
    opening, *rest = re.split(r"(?m)^([A-Z]\w+):\n", docstring or "")
    bodies = (textwrap.dedent(body).strip() for body in rest[1::2])
    return {"": opening.strip(), **dict(zip(rest[::2], bodies, strict=True))}


def entries(section: str) -> dict[str, str]:
    """Read the "name: text" entries of a section such as "Args:"."""
    found = re.findall(r"(?ms)^([*\w]+): (.*?)(?=^\S|\Z)", section)
    return {name: " ".join(text.split()) for name, text in found}


def bullets(items: dict[str, str]) -> str:
    return "\n".join(f"- `{key}`: {text}" if text else f"- `{key}`" for key, text in items.items())


if __name__ == "__main__":
    main(sys.argv[1:])
