"""The data and tree sizes on which the libraries are compared."""

from dataclasses import dataclass

from bench.datasets import Dataset, Real, Synthetic
from bench.settings import Settings


@dataclass(frozen=True)
class Case:
    group: str
    dataset: Dataset
    settings: Settings

    @property
    def name(self) -> str:
        return f"{self.group}/{self.dataset.name}"

    @property
    def title(self) -> str:
        depth, leaves = self.settings.max_depth, self.settings.max_leaves
        size = f"{leaves} leaves" if leaves else f"depth {depth}"
        sampling = f", sampled {self.settings.subsample}" if self.settings.is_sampled else ""
        return f"{self.dataset.title}, {size}{sampling}"


_CPU_DEPTHS = {
    Synthetic(5_000, 20): 6,
    Synthetic(75_000, 30): 5,
    Synthetic(75_000, 500): 5,
    Synthetic(1_000_000, 28): 8,
}
_GPU_DEPTHS = {Synthetic(75_000, 30): 5, Synthetic(500_000, 90): 6, Synthetic(11_000_000, 28): 6}

CPU_CASES = [
    *(Case("depth", data, Settings(max_depth=depth)) for data, depth in _CPU_DEPTHS.items()),
    *(
        Case(f"leaves{leaves}", data, Settings(max_leaves=leaves))
        for leaves in (31, 255)
        for data in _CPU_DEPTHS
    ),
    *(
        Case("sampled", data, Settings(max_depth=depth, subsample=0.8, colsample_bytree=0.8))
        for data, depth in _CPU_DEPTHS.items()
    ),
    *(
        Case("real", Real(name), Settings(max_depth=6))
        for name in ("higgs_sample", "covertype", "letter")
    ),
]
GPU_CASES = [Case("gpu", data, Settings(max_depth=depth)) for data, depth in _GPU_DEPTHS.items()]
