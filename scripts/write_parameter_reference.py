"""Prints docs/parameters.md from the parameter table of the installed package."""

from hornbeam._parameters import SPEED_ROWS, TABLE, markdown_table

PAGE = f"""\
# Parameters

<!-- Generated from src/params/params.h: python scripts/write_parameter_reference.py -->

`Classifier` and `Regressor` take the same parameters, by keyword. An unknown name raises at once,
and `fit` checks the values. NumPy scalars count as numbers; `True` and `False` do not.

## Parameters that shape the model

A model file records these.

{markdown_table(row for row in TABLE if row.affects_model)}

## Parameters that change only the speed

These never change a bit of the model and are not saved with it. They may be changed after a fit.

{markdown_table(SPEED_ROWS)}
"""

if __name__ == "__main__":
    print(PAGE, end="")
