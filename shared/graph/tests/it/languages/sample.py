import os.path, numpy as np
from .money import (Amount, round_half as rounded)
from . import *

# The most that one order may hold.
LIMIT, SPARE = 10, 2
total = 0

@registry.add("cart")
class Cart(Base, abc.Sized, Generic[T]):
    currency: str = "EUR"

    def __init__(self, items: list[Item], *rest, owner=DEFAULT_OWNER):
        self.items = items
        self.currency = owner.currency

    @property
    def price(self) -> Amount | None:
        global total
        total = sum(item.price for item in self.items)
        with open(PATH) as log:
            log.write(f"{rounded(total, digits=2)}")
        def inner(value):
            return np.linalg.norm(value)
        self.cached = inner(LIMIT)
