//! Whether a call's arguments fit a function's parameters.

use argus_domain::text;

#[derive(Clone, PartialEq)]
pub struct Parameter {
    pub name: String,
    pub is_required: bool,
    pub by_position: bool,
    pub by_name: bool,
}

impl Parameter {
    pub fn positional(name: &str, is_required: bool) -> Self {
        Self { name: name.to_owned(), is_required, by_position: true, by_name: false }
    }
}

#[derive(Clone, Default, PartialEq)]
pub struct Signature {
    /// Without the receiver.
    pub parameters: Vec<Parameter>,
    pub takes_more_positions: bool,
    pub takes_more_names: bool,
    /// Called through its type, it takes the receiver as its first argument.
    pub has_receiver: bool,
    /// A decorator may have changed what it takes.
    pub is_wrapped: bool,
}

#[derive(Default)]
pub struct Arguments {
    pub positions: usize,
    pub names: Vec<String>,
    /// There may be any number more.
    pub has_spread: bool,
}

impl Signature {
    /// What is wrong with the call, to follow its place in a sentence.
    pub fn misfit(&self, arguments: &Arguments, passes_receiver: bool) -> Option<String> {
        if passes_receiver && arguments.positions == 0 {
            return None;
        }
        let given = arguments.positions - usize::from(passes_receiver);
        let room = self.parameters.iter().filter(|parameter| parameter.by_position).count();
        if given > room && !self.takes_more_positions {
            return Some(format!("passes {} where there is room for {room}", text::count(given, "argument")));
        }
        let (filled, rest) = self.parameters.split_at(given.min(room));
        let takes = |parameters: &[Parameter], name: &str| parameters.iter().any(|it| it.by_name && it.name == name);
        for name in &arguments.names {
            if takes(filled, name) {
                return Some(format!("passes `{name}` twice"));
            } else if !takes(rest, name) && !self.takes_more_names {
                return Some(format!("passes the unknown keyword `{name}`"));
            }
        }
        let is_named = |parameter: &Parameter| parameter.by_name && arguments.names.contains(&parameter.name);
        let missing = rest.iter().find(|parameter| parameter.is_required && !is_named(parameter));
        missing.filter(|_| !arguments.has_spread).map(|parameter| match parameter.name.as_str() {
            "" => "passes too few arguments".to_owned(),
            name => format!("passes nothing for `{name}`"),
        })
    }

    /// Whether every call that fitted `old` surely fits this.
    pub fn covers(&self, old: &Self) -> bool {
        let keeps = |(new, old): (&Parameter, &Parameter)| {
            (!old.by_name || new.by_name && new.name == old.name)
                && new.by_position == old.by_position
                && new.is_required <= old.is_required
        };
        let added = self.parameters.get(old.parameters.len()..);
        added.is_some_and(|added| added.iter().all(|parameter| !parameter.is_required))
            && self.parameters.iter().zip(&old.parameters).all(keeps)
            && self.takes_more_positions >= old.takes_more_positions
            && self.takes_more_names >= old.takes_more_names
    }
}
