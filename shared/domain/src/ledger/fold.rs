//! Gives each fault one comment, however many places it has.

use std::cmp::Reverse;

use super::{Entry, Posting, State};
use crate::change::Anchor;
use crate::dedupe::Problem;
use crate::finding::Finding;

/// The open entries of one fault, by index.
struct Fault {
    /// The one that leads so far, then the others.
    places: Vec<usize>,
    /// A place is new, or has lost its leader.
    has_news: bool,
}

/// Entries from `first_new` on are this round's. `anchor` says where a finding may have a comment.
pub fn assign_comments(
    entries: &mut [Entry],
    first_new: usize,
    mut comments_left: usize,
    anchor: impl Fn(&Finding) -> Option<Anchor>,
) {
    let mut faults = faults(entries, first_new);
    faults.retain(|fault| fault.has_news);
    faults.sort_by_key(|fault| Reverse(fault.places.iter().map(|index| entries[*index].finding.severity).max()));
    for Fault { mut places, .. } in faults {
        let mut leader = places[0];
        if entries[leader].posting == Posting::SummaryOnly {
            places.sort_by_key(|index| (Reverse(entries[*index].finding.severity), *index));
            leader = places[0];
            let anchored = places.iter().find_map(|index| Some((*index, anchor(&entries[*index].finding)?)));
            if let Some((index, anchor)) = anchored.filter(|_| comments_left > 0) {
                (leader, entries[index].posting) = (index, Posting::Intended(anchor));
                comments_left -= 1;
            }
        }
        for index in places {
            entries[index].same_as = (index != leader).then_some(entries[leader].id);
        }
    }
}

fn faults(entries: &[Entry], first_new: usize) -> Vec<Fault> {
    let open = (0..entries.len()).filter(|index| entries[*index].state == State::Open);
    let (leaders, others): (Vec<usize>, Vec<usize>) =
        open.partition(|index| *index < first_new && entries[*index].same_as.is_none());
    let start =
        |index: usize, has_news| (Problem::of(&entries[index].finding), Fault { places: vec![index], has_news });
    let mut faults: Vec<_> = leaders.into_iter().map(|index| start(index, false)).collect();
    for index in others {
        let same_as = entries[index].same_as;
        // Those that followed one leader stay together after it is fixed.
        let is_kin = |first: &Entry| same_as.is_some_and(|id| first.id == id || first.same_as == same_as);
        if let Some((_, fault)) = faults.iter_mut().find(|(_, fault)| is_kin(&entries[fault.places[0]])) {
            fault.places.push(index);
            continue;
        }
        let (problem, own) = start(index, true);
        match faults.iter_mut().find(|(first, _)| first.is_same_fault(&problem)) {
            Some((_, fault)) => {
                fault.places.push(index);
                fault.has_news = true;
            }
            None => faults.push((problem, own)),
        }
    }
    faults.into_iter().map(|(_, fault)| fault).collect()
}
