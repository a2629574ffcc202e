using Shop.Money;
using Row = Shop.Store.Record;

namespace Shop.Carts;

/// <summary>Holds items.</summary>
[Serializable]
public class Cart : Base<Item>, IPriced
{
    private const int Limit = 10;
    public List<Item> Items { get; set; }

    public Cart(int size) { this.size = size; }

    public Amount Price(Tax tax)
    {
        var total = Items.Sum(item => item.Cost);
        tax?.Apply(total, rounded: true);
        return new Amount { Value = Round<Amount>(Limit) };
    }
}

interface IPriced { Amount Price(); }
enum State { Open, Paid }
record Line(string Name);
