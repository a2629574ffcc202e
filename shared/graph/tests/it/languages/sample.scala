package shop.cart

import shop.money.Amount
import shop.store.{Row, Table => Rows}
import shop.tax._

/** Holds items. */
class Cart(owner: User) extends Base[Item] with Priced {
  val limit = 10

  def price(tax: Tax): Amount = {
    val total = items.map(item => item.cost)
    state match {
      case Paid(at) => log(s"${at.day}")
      case Open => this.cached = total
    }
    new Amount(round(total, digits = limit))
  }
}

trait Priced {
  def price(tax: Tax): Amount
}

object Cart {
  type Items = List[Item]
}
