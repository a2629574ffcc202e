//! What a run may still spend: dollars on models with a price, and tokens on those without.

use argus_domain::usage::{MicroUsd, Price, Tokens};

#[derive(Clone, Copy, Debug, Default)]
pub struct Budget {
    pub cost: MicroUsd,
    pub tokens: u64,
}

impl Budget {
    /// What `tokens` take from a budget.
    pub fn of(tokens: Tokens, price: Option<Price>) -> Self {
        match price {
            Some(price) => Self { cost: price.of(tokens), tokens: 0 },
            None => Self { cost: MicroUsd(0), tokens: tokens.total() },
        }
    }

    pub fn covers(self, other: Self) -> bool {
        other.cost <= self.cost && other.tokens <= self.tokens
    }

    pub fn is_used_up(self) -> bool {
        self.cost.0 == 0 || self.tokens == 0
    }

    pub fn spend(&mut self, spent: Self) {
        self.cost = MicroUsd(self.cost.0.saturating_sub(spent.cost.0));
        self.tokens = self.tokens.saturating_sub(spent.tokens);
    }
}
