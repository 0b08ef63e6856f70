"""What every library is asked to build, in hornbeam's words."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Settings:
    max_depth: int | None = None
    max_leaves: int | None = None  # None grows depth-wise, a number best-first.
    subsample: float = 1.0
    colsample_bytree: float = 1.0
    n_estimators: int = 100
    learning_rate: float = 0.1
    reg_lambda: float = 1.0
    min_child_weight: float = 1.0
    min_samples_leaf: int = 1
    max_bin: int = 256
    random_state: int = 0
    n_jobs: int = 1
    device: str = "cpu"

    @property
    def on_gpu(self) -> bool:
        return self.device != "cpu"

    @property
    def is_sampled(self) -> bool:
        return self.subsample < 1 or self.colsample_bytree < 1
