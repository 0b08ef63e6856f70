"""The stubs against what they describe. mypy checks their use, in tests/typing."""

import ast
import enum
import re
import runpy
from pathlib import Path

from hornbeam import _core

ROOT = Path(__file__).parents[2]


def test_the_stub_of_the_constructors_is_current():
    stub = runpy.run_path(str(ROOT / "scripts/write_signatures.py"))["STUB"]
    assert (ROOT / "python/hornbeam/_estimators/_signatures.pyi").read_text() == stub, (
        "run: python scripts/write_signatures.py > python/hornbeam/_estimators/_signatures.pyi"
    )


def argument_count(function):
    return len(function.args.posonlyargs + function.args.args + function.args.kwonlyargs)


def declared(body):
    """Public names, with a class's members and a function's number of arguments."""
    found = {}
    for node in body:
        match node:
            case ast.ClassDef():
                found[node.name] = declared(node.body)
            case ast.FunctionDef():
                found[node.name] = None if is_property(node) else argument_count(node)
            case ast.AnnAssign(target=target) | ast.Assign(targets=[target]):
                found[target.id] = None
    return {name: value for name, value in found.items() if not name.startswith("_")}


def is_property(function):
    return "property" in map(ast.unparse, function.decorator_list)


def defined(owner):
    """The same at run time. stubtest cannot see the arguments of nanobind's functions."""
    if isinstance(owner, enum.EnumType):
        return dict.fromkeys(owner.__members__)
    found = {}
    for name, value in vars(owner).items():
        if name.startswith("_"):
            continue
        if isinstance(value, type):
            found[name] = defined(value)
        elif hasattr(value, "__nb_signature__"):
            found[name] = len(re.findall(r"\(self\b|\w: ", value.__nb_signature__[0][0]))
        else:
            found[name] = None
    return found


def test_the_stub_of_the_extension_has_its_names_and_numbers_of_arguments():
    stub = ast.parse((ROOT / "python/hornbeam/_core.pyi").read_text())
    assert declared(stub.body) == defined(_core)
