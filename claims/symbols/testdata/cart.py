#!/usr/bin/env python
LIMIT: int = 10  # trailing
import os

type Pair[T] = tuple[T, T]


# About carts.
@dataclass(frozen=True)
class Cart[T](Base):
    # About add.
    async def add(self, item: T) -> None:
        """Append é."""
        local = 1

        def check(x):
            return x

        check(item)

    # About total.
    @property
    def total(self):
        return 0

    size = 3

    @total.setter
    def total(self, value): ...

    class Line:
        def price(self):
            return 1

# About fallback.
def fallback(): pass


if os.name == "nt":
    def home():
        return "C:"
