"""The API reference, read off the package's source at every build.

An argument is documented by the comment that ends its line, and the result by the comment after the return
type. A class shows its constructor or its fields, and then its public methods, inherited ones included.
"""

import ast
import inspect
import re
from itertools import groupby

from partial_learning._course.lesson_format import read_cells
from partial_learning._course.notebooks import is_published, source_folder
from partial_learning._course.public_names import Definition, find_definition, public_names

_Function = ast.FunctionDef | ast.AsyncFunctionDef
_Argument = tuple[str, ast.expr | None, ast.expr | None, str]  # name, type, default, comment


def _prose(text: str) -> str:
    """Text from the source as Markdown, in which only backticks keep their meaning."""
    return re.sub(r'(`[^`]*`)|[\\*_<>\[\]$@^~"]|\.(?=\.)|-(?=-)|^[(:]', lambda m: m[1] or f"\\{m[0]}", text)


def _source(node: ast.AST) -> str:
    """Code, with the double quotes that the package is written in."""
    return re.sub(r"'([^'\"]*)'", r'"\1"', ast.unparse(node))


def _docstring(node: ast.AST) -> str:
    text = ast.get_docstring(node) if isinstance(node, _Function | ast.ClassDef) else None
    blocks = inspect.cleandoc(text or "").split("\n\n")
    return "\n\n".join(f"```python\n{b}\n```" if b.startswith((">>>", "    ")) else _prose(b) for b in blocks)


def _arguments(node: _Function, comments: dict[int, str]) -> tuple[list[_Argument], str]:
    """A function's arguments, and the comment on its result."""
    last = node.returns.end_lineno if node.returns else None

    def one(arg: ast.arg, default: ast.expr | None = None, stars: str = "") -> _Argument:
        line = (default or arg).end_lineno or 0
        return stars + arg.arg, arg.annotation, default, "" if line == last else comments.get(line, "")

    a = node.args
    positional = a.posonlyargs + a.args
    defaults = [None] * (len(positional) - len(a.defaults)) + a.defaults
    found = [
        one(*pair) for pair in zip(positional, defaults, strict=True) if pair[0].arg not in ("self", "cls")
    ]
    if a.vararg or a.kwonlyargs:
        found.append(one(a.vararg, stars="*") if a.vararg else ("*", None, None, ""))
    found += [one(*pair) for pair in zip(a.kwonlyargs, a.kw_defaults, strict=True)]
    found += [one(a.kwarg, stars="**")] if a.kwarg else []
    return found, comments.get(last or 0, "")


def _signature(name: str, arguments: list[_Argument], returns: ast.expr | None = None) -> str:
    parts = [
        argument + (f": {_source(kind)}" if kind else "") + (f" = {_source(default)}" if default else "")
        for argument, kind, default, _ in arguments
    ]
    end = f") -> {_source(returns)}" if returns else ")"
    line = f"{name}({', '.join(parts)}{end}"
    return line if len(line) <= 100 else "\n".join([f"{name}(", *(f"    {part}," for part in parts), end])


def _body(signature: str, node: ast.AST, arguments: list[_Argument], result: str = "") -> list[str]:
    def term(name: str, default: ast.expr | None) -> str:
        shown = _source(default) if isinstance(default, ast.Constant) else ""
        return f"`{name}`" + (f" [= {_prose(shown)}]{{.default}}" if shown else "")

    terms = [(term(name, default), comment) for name, _, default, comment in arguments] + [
        ("Returns", result)
    ]
    described = [f"{label}\n:   {_prose(comment)}" for label, comment in terms if comment]
    return [f"```python\n{signature}\n```", _docstring(node), *described]


def _function(node: _Function, comments: dict[int, str]) -> list[str]:
    arguments, result = _arguments(node, comments)
    if "property" in map(ast.unparse, node.decorator_list):
        return _body(f"{node.name}: {ast.unparse(node.returns or ast.Name('Any'))}", node, [], result)
    return _body(_signature(node.name, arguments, node.returns), node, arguments, result)


def _lineage(found: Definition) -> list[Definition]:
    """A class, and then its ancestors within the package."""
    names = (ast.unparse(base).partition("[")[0] for base in getattr(found.node, "bases", []))
    bases = filter(None, (find_definition(found.module, name) for name in names))
    return [found, *(ancestor for base in bases for ancestor in _lineage(base))]


def _fields(lineage: list[Definition]) -> list[_Argument]:
    """The arguments of a dataclass or named tuple: its own fields, and then those that it inherits."""
    fields: dict[str, _Argument] = {}
    for owner in lineage:
        decorators = " ".join(map(ast.unparse, getattr(owner.node, "decorator_list", [])))
        bases = map(ast.unparse, getattr(owner.node, "bases", []))
        has_fields = "dataclass" in decorators or "NamedTuple" in bases
        if "kw_only=True" in decorators and not fields:
            fields["*"] = ("*", None, None, "")
        for f in getattr(owner.node, "body", []) if has_fields else []:
            if isinstance(f, ast.AnnAssign):
                name, comment = ast.unparse(f.target), owner.comments.get(f.end_lineno or 0, "")
                field = ("*", None, None, "") if name == "_" else (name, f.annotation, f.value, comment)
                fields.setdefault(field[0], field)
    return list(fields.values())


def _class(found: Definition, node: ast.ClassDef, anchor: str) -> list[str]:
    lineage = _lineage(found)
    methods: dict[str, tuple[_Function, dict[int, str]]] = {}
    for owner in lineage:
        for member in getattr(owner.node, "body", []):
            if isinstance(member, _Function):
                methods.setdefault(member.name, (member, owner.comments))
    if "__init__" in methods:
        arguments = _arguments(*methods["__init__"])[0]
    else:
        arguments = _fields(lineage)
    parts = _body(_signature(found.name, arguments), node, arguments)
    if base := next((owner for owner in lineage if owner.name == "Estimator"), None):
        parts.append(f"The rest\n:   the [arguments that all estimators share]({base.notebook})")
    elif base := next((owner for owner in lineage if owner.name == "Model"), None):
        parts.append(f"See also\n:   [what all estimators share]({base.notebook})")
    for name, (method, comments) in methods.items():
        if name == "__call__" or not name.startswith("_"):
            heading = f"#### {_prose(f'{found.name}.{name}')} {{#{anchor}.{name} .member}}"
            parts += [heading, *_function(method, comments)]
    return parts


def _origin(anchor: str, found: Definition) -> str:
    """Where a name is derived or defined."""
    if not is_published(found.notebook):
        return f"Defined in `nbs/{found.notebook}`"
    title = read_cells(source_folder() / found.notebook)[0].text.partition("\n")[0].removeprefix("# ")
    lesson = re.match(r"0?(\d+[a-z]?)_", found.notebook)
    verb, place = ("Derived", f"lesson {lesson[1]}, {title}") if lesson else ("Defined", title)
    return f"{verb} in [{place}]({found.notebook}#{anchor})"


def _entry(anchor: str, found: Definition) -> list[str]:
    node = found.node
    if isinstance(node, ast.ClassDef):
        body = _class(found, node, anchor)
    elif isinstance(node, _Function):
        body = _function(node, found.comments)
    else:
        body = [f"```python\n{_source(node)}\n```", _prose(found.comments.get(node.lineno, ""))]
    return [
        f"### {_prose(found.name)} {{#{anchor} .api}}",
        f"::: origin\n{_origin(anchor, found)}\n:::",
        *body,
    ]


def reference() -> str:
    """Markdown for an index of the public names, and an entry for each."""
    index, entries = ["::: names\n| Module | Names |\n|---|---|"], []
    for module, group in groupby(public_names().items(), lambda item: item[0].partition(".")[0]):
        names = dict(group)
        links = " ".join(f"[`{found.name}`](#{anchor})" for anchor, found in names.items())
        index.append(f"| [{_prose(module)}](#{module}) | {links} |")
        entries += [f"## {_prose(module)} {{#{module}}}", f"`partial_learning.{module}`"]
        entries += [part for anchor, found in names.items() for part in _entry(anchor, found)]
    return "\n\n".join(["\n".join([*index, ":::"]), *filter(None, entries)])
