#include "cart.h"

namespace shop {

// Holds items.
template <typename T>
class Cart : public Base<T>, private money::Priced {
public:
    Cart(int size) : size_(size) {}
    ~Cart();
    const Item &first() const;
    virtual Amount price(Tax tax) = 0;
private:
    int size_;
};

using Rows = std::vector<Row>;

Amount Cart<T>::price(Tax tax) {
    Lock lock(mutex);
    for (auto &item : this->items) { item.reserve<int>(tax); }
    return money::round(new Amount(size_));
}

}
