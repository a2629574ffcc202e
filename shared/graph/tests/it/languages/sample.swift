import Foundation

let limit = 10

/// Holds items.
class Cart: Base, Priced {
    var items: [Item] = []

    init(owner: User) {
        self.owner = owner
    }

    func price(with tax: Tax) -> Amount {
        let total = items.map { item in item.cost }
        guard let rate = tax.rate else { return zero }
        return Amount(value: round(total, rate), cap: limit)
    }
}

protocol Priced {
    var currency: String { get }
    func price() -> Amount
}

enum State { case open, paid }

extension Cart: Named {
    func name() -> String { describe(self.items) }
}
