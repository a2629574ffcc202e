use super::check;

#[test]
fn a_removed_name_is_followed_through_every_kind_of_import() {
    check(
        "
== src/shop/__init__.py
from .pay import *
== src/shop/pay.py
-import json
-def refund(): pass
-def cancel(): pass
-def open(): pass
def charge():
    cancel()  # broken
    open()
    return json.dumps(1)  # broken
== src/shop/order.py
from . import pay as money
from .pay import cancel as undo  # broken
money.refund()  # broken
undo()  # broken
== tests/test_shop.py
import shop.pay
shop.refund()  # broken
shop.pay.refund()  # broken
shop.pay.cancel = print
def test(shop):
    shop.refund()
",
    );
}

#[test]
fn a_module_that_is_gone_breaks_its_imports_unless_something_may_supply_it() {
    check(
        "
== .gitignore
+_version.py
== shop/__init__.py
== -shop/pay.py
def refund(): pass
== +shop/money.py
def refund(): pass
== -shop/order.py
def close(): return 1
== +shop/order/__init__.py
def close(): return 1
== -shop/fast.py
def add(): return 2
== +shop/fast.pyx
cdef add(): return 3
== -shop/_version.py
NUMBER = 1
== -toml.py
def load(): return 4
== main.py
from shop.pay import refund  # broken
from shop import pay  # broken
from shop.order import close
from shop.fast import add  # doubt
import shop._version  # doubt
import toml  # doubt
",
    );
}

#[test]
fn arguments_are_matched_as_python_matches_them() {
    check(
        "
== pay.py
from dataclasses import dataclass
-def charge(order, card=None, note=None): pass
+def charge(order, /, *, card): pass
-def refund(order, why=None): pass
+def refund(order): pass
@dataclass
class Card:
    number: str
+    expiry: str
    name: str = ''
== shop.py
from pay import Card, charge, refund
charge(1, card=2)
charge(1, 2)  # broken
charge(1)  # broken
charge(order=1, card=2)  # broken
charge(1, card=2, note=3)  # broken
charge(1, **options)
refund(*both)
refund(x for x in y)
refund(1, 2, *more)  # broken
Card('1')  # broken
Card('1', expiry='2')
",
    );
}

#[test]
fn methods_and_constructors_are_found_through_evident_types() {
    check(
        "
== pay.py
class Bank:
-    def __init__(self): pass
+    def __init__(self, key): pass
-    def send(self, amount): pass
+    def send(self, amount, to): pass
-    def withdraw(self): pass
-    def reconcile(self): pass
    def close(self):
        self.withdraw()  # broken
    @classmethod
    def make(cls) -> 'Bank':
        return cls()  # broken
== shop.py
from pay import Bank
class Local(Bank):
    def __init__(self, other: Bank | None):
        super().__init__()  # broken
        Bank.__init__(self, 'key')
        self.other = other
    def pay(self, unknown):
        self.other.send(1)  # broken
        unknown.send(1)
        unknown.reconcile()  # doubt
bank = Bank()  # broken
bank.send(1)  # broken
Bank.make().withdraw()  # broken
Bank.send(bank, 1, 2)
",
    );
}

#[test]
fn what_could_be_explained_is_not_reported() {
    check(
        "
== lazy.py
-def refund(): pass
+def __getattr__(name): pass
== starred.py
-def refund(): pass
+from elsewhere import *
== moved.py
-def refund(): pass
+from elsewhere import refund
== pay.py
-def cancel(): pass
-def patched(): pass
-def charge(): pass
+@inject
+def charge(card): pass
class Base:
+    def close(self): pass
    pass
class Bank(Base):
-    def close(self): pass
-    def audit(self): pass
    def run(self):
        self.close()
        self.audit()  # doubt
class Audited(Bank):
    def audit(self): pass
== shop.py
import lazy, starred, moved, pay
lazy.refund()  # doubt
starred.refund()  # doubt
moved.refund()
pay.charge()  # doubt
pay.patched = print
pay.patched()  # doubt
try:
    from pay import cancel
except ImportError:
    pass
cancel()
with raises(AttributeError):
    pay.cancel()
def shadowed():
    for pay in all:
        pay.cancel()
",
    );
}
