"""A limit on the work of an analysis. It counts steps, not time, so that results do not depend on the machine."""


class BudgetExceededError(Exception):
    """An analysis used all the steps of its `StepBudget`."""


class StepBudget:
    __slots__ = ("remaining_steps",)

    def __init__(self, max_steps: int) -> None:
        self.remaining_steps = max_steps

    def consume(self, step_count: int) -> None:
        self.remaining_steps -= step_count
        if self.remaining_steps < 0:
            raise BudgetExceededError
