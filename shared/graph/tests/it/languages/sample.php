<?php
namespace Shop\Cart;

use Shop\Money\Amount as Price;
use Shop\Store\{Row, Table};
require_once 'helpers.php';

const LIMIT = 10;

/** Holds items. */
class Cart extends Base implements \Shop\Priced {
    use Logs;
    const OPEN = 1;
    private array $items = [];

    public function __construct(private Store $store) {
        $this->owner = current_user();
    }

    public function price(Item $item): ?Price {
        $count = count($this->items);
        $item->reserve(amount: self::OPEN);
        return new Price(Tax::rate(LIMIT), static::$cache);
    }
}

interface Priced { function price(); }
enum State { case Open; }
function helper() {}
