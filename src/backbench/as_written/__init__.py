"""Makes an ordinary `Solver` of a function or a program that knows nothing of our contract."""

from .explaining import describe_interface, transcript, what_is_checked
from .inputs import layout_writer
from .recognising import follows_contract
from .solver import as_written, doubt_about, own_task, was_unreadable
from .understanding import understand, understand_all

__all__ = [
    "as_written",
    "describe_interface",
    "doubt_about",
    "follows_contract",
    "layout_writer",
    "own_task",
    "transcript",
    "understand",
    "understand_all",
    "was_unreadable",
    "what_is_checked",
]
