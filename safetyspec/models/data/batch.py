"""Queue questions, so that one scan answers them all."""

from collections.abc import Callable, Mapping
from typing import TypeVar

from safetyspec.core.diagnostics import Fault
from safetyspec.core.model import Pending

Question = TypeVar("Question")
Answer = TypeVar("Answer")


class Batch(dict[Question, Answer | Fault | None]):
    """Questions of one kind with their answers. None marks a pending one."""

    def __init__(self, answer: Callable[[list[Question]], Mapping[Question, Answer]]) -> None:
        self._answer = answer

    def ask(self, question: Question) -> Answer:
        found = self.setdefault(question)
        if found is None:
            raise Pending
        if isinstance(found, Fault):
            raise Fault(found.code, found.message, hint=found.diagnostic.hint)
        return found

    def forget_unanswered(self) -> None:
        """Drop the pending questions, and the faults, which another question of a scan may have caused."""
        for question in [each for each, found in self.items() if found is None or isinstance(found, Fault)]:
            del self[question]

    def fetch(self) -> None:
        if pending := [question for question, found in self.items() if found is None]:
            try:
                self.update(self._answer(pending))
            except Fault as fault:
                self.update(dict.fromkeys(pending, fault))
