//! Average-link clustering: one chance likeness cannot chain two groups together.

/// Groups `0..count`, joining two groups while the mean margin between their members is not negative.
/// Each group is in order, and so are the groups.
pub fn clusters(count: usize, margin: impl Fn(usize, usize) -> f64) -> Vec<Vec<usize>> {
    let mut margins: Vec<Vec<f64>> =
        (0..count).map(|row| (0..row).map(|column| margin(column, row)).collect()).collect();
    let mut groups: Vec<Vec<usize>> = (0..count).map(|index| vec![index]).collect();
    let mut done = Vec::new();

    // Following nearest neighbours until two are each other's joins the same pairs as taking the best pair each time,
    // in quadratic time.
    let mut chain: Vec<usize> = Vec::new();
    while let Some(last) = chain.pop().or_else(|| groups.iter().position(|group| !group.is_empty())) {
        let previous = chain.last().copied();
        let others: Vec<usize> = (0..count).filter(|other| *other != last && !groups[*other].is_empty()).collect();
        let to_last = |other: usize| margins[last.max(other)][last.min(other)];
        // The previous one comes last and so wins a tie, which keeps the chain from running in a circle.
        let candidates = others.iter().copied().rev().chain(previous).filter(|other| to_last(*other) >= 0.0);
        match candidates.max_by(|first, second| to_last(*first).total_cmp(&to_last(*second))) {
            None => done.push(std::mem::take(&mut groups[last])),
            Some(nearest) if Some(nearest) != previous => chain.extend([last, nearest]),
            Some(nearest) => {
                chain.pop();
                let joining = std::mem::take(&mut groups[last]);
                let share = joining.len() as f64 / (joining.len() + groups[nearest].len()) as f64;
                for other in others.into_iter().filter(|other| *other != nearest) {
                    let theirs = margins[last.max(other)][last.min(other)];
                    let mean = &mut margins[nearest.max(other)][nearest.min(other)];
                    // Rounding must not lift a mean above both of its parts, or the chain could meet itself.
                    *mean = (share * theirs + (1.0 - share) * *mean).min(theirs.max(*mean));
                }
                groups[nearest].extend(joining);
            }
        }
    }
    done.iter_mut().for_each(|group| group.sort_unstable());
    done.sort();
    done
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn one_close_pair_does_not_chain_two_groups() {
        let margin = |first, second| match (first, second) {
            (0, 1) | (2, 3) => 0.5,
            (1, 2) => 0.2,
            _ => -0.2,
        };
        assert_eq!(clusters(4, margin), [[0, 1], [2, 3]]);
    }

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn nothing_is_lost_and_barred_pairs_stay_apart(table in prop::collection::vec(-2i8..4, 144)) {
            let margin = |first: usize, second: usize| match table[12 * first + second] {
                -2 => f64::NEG_INFINITY,
                tenths => f64::from(tenths) / 10.0,
            };
            let groups = clusters(12, margin);
            let mut all = groups.concat();
            all.sort_unstable();
            prop_assert_eq!(all, Vec::from_iter(0..12));
            for group in groups {
                prop_assert!(group.iter().all(|a| group.iter().all(|b| a >= b || margin(*a, *b).is_finite())));
            }
        }
    }
}
