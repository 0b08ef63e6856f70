"""Prints docs/parameters.md from the parameter table of the installed package."""

from collections.abc import Callable

import hornbeam
from hornbeam._params._parameters import ROWS, Row

ESTIMATORS = [hornbeam.Classifier, hornbeam.Regressor, hornbeam.Ranker]


def table(belongs: Callable[[Row], bool]) -> str:
    lines = ["| name | default | accepts | meaning |", "|---|---|---|---|"]
    for row in filter(belongs, ROWS.values()):
        default = repr(row.default).replace("'", '"')
        takers = [kind.__name__ for kind in ESTIMATORS if row.name in kind().get_params()]
        scope = f"`{takers[0]}` only. " if len(takers) == 1 else ""
        lines.append(f"| `{row.name}` | `{default}` | {row.accepts} | {scope}{row.help} |")
    return "\n".join(lines)


PAGE = f"""\
# Parameters

<!-- Generated from src/params/params.h: python scripts/write_parameter_reference.py -->

The estimators take these by keyword. An unknown name raises at once, and `fit` checks the values.
NumPy scalars count as numbers; `True` and `False` do not. A tuple or an array may stand for a list,
and so may a set where order means nothing. After a fit, `chosen_params_` has the values that it
chose for `"auto"`.

## Parameters that shape the model

A model file records these.

{table(lambda row: row.affects_model)}

## Parameters that control a fit

These are not saved with the model. See [Controlling a fit](training.md).

{table(lambda row: not row.affects_model and not row.affects_prediction)}

## Parameters that change only the speed

These never change a bit of the model and are not saved with it. They may be changed after a fit.

{table(lambda row: row.affects_prediction)}
"""

if __name__ == "__main__":
    print(PAGE, end="")
