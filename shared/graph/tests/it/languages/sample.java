package shop.cart;

import shop.money.Amount;
import static shop.money.Tax.*;

/** Holds items. */
@Entity(table = "carts")
public class Cart<T> extends Base<T> implements Priced, shop.Named {
  private static final int LIMIT = 10, SPARE = 2;

  Cart(int size) { this.size = size; }

  @Override
  public Amount price(List<Item> items) {
    int size = size();
    for (Item item : items) { total += item.price(size()); }
    items.forEach(item -> log(item, LIMIT));
    return new Amount(items.stream().map(Item::cost));
  }

  enum State { OPEN, PAID }
  interface Priced extends Named { Amount price(); }
  record Line(String name) {}
}
