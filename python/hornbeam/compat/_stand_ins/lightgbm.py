"""What `import lightgbm` finds after hornbeam.compat.install()."""

from hornbeam.compat import _stand_in_for

_stand_in_for("lightgbm")
