use crate::money::{self, Amount, tax::{rate as tax_rate, *}};
pub use super::Item;
use serde;

const LIMIT: usize = 10;

/// Holds items.
#[derive(Clone)]
pub struct Cart<'a> {
    items: Vec<&'a Item>,
}

enum State { Open, Paid { at: Time } }

trait Priced: Named {
    fn price(&self) -> Amount;
}

impl<'a> money::Priced for Cart<'a> {
    fn price(&self) -> Amount {
        let total = total(&self.items);
        match Self::state(total) {
            State::Paid { at } => log!("{}", at.format(LIMIT), money::round(total)),
            Some(found) | None => self.count += found,
        }
        crate::money::Amount::new(Parts { total, tax: Vec::<u8>::new() })
    }
}

mod tests {
    macro_rules! check { () => {} }
    when_enabled! { pub fn hidden() {} }
}
