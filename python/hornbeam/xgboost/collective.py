"""What callbacks ask of XGBoost's workers. The drop-in has only one."""

__all__ = ["communicator_print", "get_rank", "get_world_size", "is_distributed"]


def communicator_print(msg: object) -> None:
    print(str(msg).strip(), flush=True)


def get_rank() -> int:
    return 0


def get_world_size() -> int:
    return 1


def is_distributed() -> bool:
    return False
