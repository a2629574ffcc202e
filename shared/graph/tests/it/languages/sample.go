package cart

import (
	"fmt"
	db "example.com/shop/store"
	. "example.com/shop/money"
)

const (
	// Open carts can change.
	Open State = iota // Not about Paid.
	Paid
)

var limit, spare = 10, 2

// Cart holds items.
type Cart struct {
	*db.Record
	Items, Saved []Item
}

type Pricer interface {
	fmt.Stringer
	Price(tax int) Amount
}

func (cart *Cart[T]) Add(item Item) error {
	store := store(item.Key)
	for _, old := range cart.Items {
		store.Put(old)
	}
	cart.Saved, limit = nil, 0
	return db.Save(&db.Row{Key: item.Key, Size: spare})
}
