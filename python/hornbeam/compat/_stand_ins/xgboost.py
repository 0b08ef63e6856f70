"""What `import xgboost` finds after hornbeam.compat.install()."""

from hornbeam.compat import _stand_in_for

_stand_in_for("xgboost")
