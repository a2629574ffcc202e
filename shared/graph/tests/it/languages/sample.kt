package shop.cart

import shop.money.Amount as Price
import shop.store.Row
import shop.tax.*

const val LIMIT = 10

/** Holds items. */
class Cart(val owner: User, size: Int) : Base(size), Priced {
    private var items: List<Item> = emptyList()

    override fun price(tax: Tax): Price {
        val total = items.sumOf { item -> item.cost }
        this.cached = round(total, digits = LIMIT)
        return Price("${tax.rate}")
    }

    companion object {
        fun empty() = Cart(nobody, 0)
    }
}

interface Priced {
    fun price(): Price
}

enum class State { OPEN, PAID }
