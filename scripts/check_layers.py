"""Checks every #include and Python import against the layers in docs/architecture.md."""

import argparse
import ast
import re
import sys
from collections.abc import Iterator
from pathlib import Path

CPP_FOLDERS = ("src", "include", "bindings")
CPP_SUFFIXES = (".c", ".cc", ".cpp", ".cu", ".cuh", ".h", ".hpp")
INCLUDE = re.compile(r'\s*#\s*include\s*[<"]([^>"]+)')
INTRINSIC = re.compile(r"\b(_mm(256|512)?_\w+|__m(128|256|512)\w*|__builtin_ia32_(?!pause)\w+)")
VECTOR_FOLDER = "src/cpu/simd"
STANDARD_HEADER = re.compile(r"[a-z_]+|std(bool|def|int)\.h")
# The one folder that may include each kind of outside header. The first match counts.
HOMES = [
    (r"cuda.*|cub/.*|thrust/.*|nv.*|cooperative_groups.*", "src/cuda", "CUDA"),
    (r".*intrin\.h|arm_(neon|sve)\.h", VECTOR_FOLDER, "vector"),
    (r"Python\.h|nanobind/.*|numpy/.*", "bindings", "Python"),
]
SYSTEM_HOME = ("src/base", "operating-system")

# The parts of the package, and the other parts that each may import. The rest is "native".
PARTS = {
    "native": set(),
    "cli": {"native"},
    "dask": {"native"},
    "__init__": {"native", "dask"},  # Which it names for type checkers, and loads on demand.
    "__main__": {"cli"},
    "compat": {"native"},
    "compat._stand_ins": {"compat", "xgboost", "lightgbm"},
    "xgboost": {"native", "compat"},
    "lightgbm": {"native", "compat"},
}
PRIVATE_FOR_THE_COMMAND = "_data_files"

Layers = dict[str, set[str]]  # For each folder, the folders that it may include.
Finding = tuple[int, str]  # A line's number, and what is wrong there.


def read_layers(root: Path) -> Layers:
    """The table's last column names folders, or says "the above", perhaps with exceptions."""
    layers: Layers = {}
    text = (root / "docs/architecture.md").read_text()
    for folder, rule in re.findall(r"^\| `([\w/]+)` \|.*\|([^|\n]*)\|$", text, re.MULTILINE):
        if folder.startswith(CPP_FOLDERS):
            named = {name if "/" in name else f"src/{name}" for name in rule.split("`")[1::2]}
            is_open = rule.strip().startswith(("the above", "everything"))
            layers[folder] = {folder} | (set(layers) - named if is_open else named)
    return layers


def layer_of(path: Path, layers: Layers) -> str | None:
    return next((folder for folder in layers if path.is_relative_to(folder)), None)


def check_cpp(root: Path, path: Path, layers: Layers) -> Iterator[Finding]:
    if not (layer := layer_of(path, layers)):
        yield 1, "its folder has no row in the table of layers"
        return
    for number, line in enumerate((root / path).read_text().splitlines(), 1):
        intrinsic = INTRINSIC.search(line.partition("//")[0])
        if intrinsic and not path.is_relative_to(VECTOR_FOLDER):
            yield number, f"{intrinsic[0]} belongs in {VECTOR_FOLDER}"
        if not (include := INCLUDE.match(line)):
            continue
        header = include[1]
        if own := find_header(root, path, header):
            if layer_of(own, layers) not in layers[layer]:
                yield number, f"{layer} may not include {own}"
        elif (home := home_of(header)) and not path.is_relative_to(home[0]):
            yield number, f"the {home[1]} header {header} belongs in {home[0]}"


def find_header(root: Path, includer: Path, header: str) -> Path | None:
    places = (root / folder / header for folder in (includer.parent, "src", "include"))
    return next((place.resolve().relative_to(root) for place in places if place.is_file()), None)


def home_of(header: str) -> tuple[str, str] | None:
    for pattern, folder, kind in HOMES:
        if re.fullmatch(pattern, header):
            return folder, kind
    return None if STANDARD_HEADER.fullmatch(header) else SYSTEM_HOME


def check_python(root: Path, path: Path) -> Iterator[Finding]:
    module = path.relative_to("python").with_suffix("").parts
    part = part_of(module)
    for number, name in names_used(ast.parse((root / path).read_text()), module):
        if name[0] != "hornbeam" or part_of(name) == part:
            continue
        if part_of(name) not in PARTS[part]:
            yield number, f"{part} may not import {'.'.join(name)}"
        elif part == "cli" and is_private(name):
            yield number, f"the command may not use the private {'.'.join(name)}"


def part_of(name: tuple[str, ...]) -> str:
    prefixes = (".".join(name[1:end]) for end in (3, 2))
    return next((prefix for prefix in prefixes if prefix in PARTS), "native")


def is_private(name: tuple[str, ...]) -> bool:
    return any(re.match("_[^_]", word) and word != PRIVATE_FOR_THE_COMMAND for word in name)


def names_used(tree: ast.AST, module: tuple[str, ...]) -> Iterator[tuple[int, tuple[str, ...]]]:
    """What is imported anywhere in the file, and what it reaches as `hornbeam.name`."""
    for node in ast.walk(tree):
        match node:
            case ast.Import(names):
                yield from ((node.lineno, tuple(each.name.split("."))) for each in names)
            case ast.ImportFrom(source, names, level):
                package = (*module[:-level], *(source.split(".") if source else ()))
                yield from ((node.lineno, (*package, each.name)) for each in names)
            case ast.Attribute(ast.Name("hornbeam"), attribute):
                yield node.lineno, ("hornbeam", attribute)


def find_violations(root: Path) -> Iterator[str]:
    layers = read_layers(root)
    for folder in (*CPP_FOLDERS, "python"):
        for path in sorted(each.relative_to(root) for each in (root / folder).rglob("*")):
            if path.suffix in CPP_SUFFIXES:
                findings = check_cpp(root, path, layers)
            elif path.suffix == ".py":
                findings = check_python(root, path)
            else:
                continue
            yield from (f"{path}:{number}: {problem}" for number, problem in findings)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("root", type=Path, nargs="?", default=Path(__file__).parents[1])
    sys.exit("\n".join(find_violations(parser.parse_args().root.resolve())) or None)


if __name__ == "__main__":
    main()
