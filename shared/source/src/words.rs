//! Counts names as whole words, at a speed that does not depend on how many names there are.
//!
//! A text is split into words a block at a time, and a table of bits rules out nearly every word. With hundreds of
//! names, that is several times as fast as an automaton, which takes one dependent step for each byte.

use std::collections::{BTreeMap, HashMap};

use gix::bstr::ByteSlice;

const BLOCK_BYTES: usize = u64::BITS as usize;

pub struct Words<'a> {
    names: &'a [String],
    /// Each name's index, and where in it its longest word starts, by that word. So `pay-out` is under `pay`.
    by_word: HashMap<&'a [u8], Vec<(usize, usize)>>,
    /// A bit for the fingerprint of each word in `by_word`.
    fingerprints: Box<[u64; (1 << u16::BITS) / 64]>,
    /// Names without an ASCII letter or digit, such as operators.
    wordless: Vec<usize>,
}

impl<'a> Words<'a> {
    pub fn new(names: &'a [String]) -> Self {
        let mut words = Self { names, by_word: HashMap::new(), fingerprints: Box::new([0; _]), wordless: Vec::new() };
        for (index, name) in names.iter().map(String::as_bytes).enumerate().filter(|(_, name)| !name.is_empty()) {
            let (mut offset, mut longest) = (0, &name[..0]);
            for_each_word(name, |start, end| {
                if end - start > longest.len() {
                    (offset, longest) = (start, &name[start..end]);
                }
            });
            if longest.is_empty() {
                words.wordless.push(index);
                continue;
            }
            let bit = fingerprint(longest);
            words.fingerprints[bit / 64] |= 1 << (bit % 64);
            words.by_word.entry(longest).or_default().push((index, offset));
        }
        words
    }

    /// The indexes of the names that `text` holds, in order, each with how often.
    pub fn count(&self, text: &[u8]) -> Vec<(usize, u32)> {
        let mut counts = BTreeMap::new();
        let is_word_at = |position: usize| text.get(position).is_some_and(|byte| is_word(*byte));
        let mut check = |index: usize, start: usize| {
            let name = self.names[index].as_bytes();
            if text[start..].starts_with(name) && !is_word_at(start.wrapping_sub(1)) && !is_word_at(start + name.len())
            {
                *counts.entry(index).or_default() += 1;
            }
        };
        for_each_word(text, |start, end| {
            let bit = fingerprint(&text[start..end]);
            if self.fingerprints[bit / 64] >> (bit % 64) & 1 == 1 {
                let names = self.by_word.get(&text[start..end]).into_iter().flatten();
                names.filter(|(_, offset)| *offset <= start).for_each(|(index, offset)| check(*index, start - offset));
            }
        });
        for index in &self.wordless {
            text.find_iter(&self.names[*index]).for_each(|start| check(*index, start));
        }
        counts.into_iter().collect()
    }
}

fn is_word(byte: u8) -> bool {
    // Without branches, so that the compiler can test many bytes at once.
    ((byte | 0x20).wrapping_sub(b'a') < 26) | (byte.wrapping_sub(b'0') < 10) | (byte == b'_')
}

/// Sixteen bits, from a word's length and three of its bytes.
fn fingerprint(word: &[u8]) -> usize {
    let sample = u32::from_le_bytes([word[0], word[word.len() / 2], word[word.len() - 1], word.len() as u8]);
    (sample.wrapping_mul(0x9e37_79b1) >> u16::BITS) as usize
}

/// Visits the start and the end of each word.
fn for_each_word(text: &[u8], mut visit: impl FnMut(usize, usize)) {
    let (blocks, rest) = text.as_chunks();
    // The padding ends the last word.
    let mut last = [0; BLOCK_BYTES];
    last[..rest.len()].copy_from_slice(rest);
    let (mut carry, mut open_start) = (0, 0);
    for (offset, block) in (0..).step_by(BLOCK_BYTES).zip(blocks.iter().chain([&last])) {
        let inside = word_bits(block);
        let after = inside << 1 | carry;
        let (mut starts, mut ends) = (inside & !after, !inside & after);
        let take_first = |bits: &mut u64| {
            let position = offset + bits.trailing_zeros() as usize;
            *bits &= *bits - 1;
            position
        };
        if carry == 1 && ends != 0 {
            visit(open_start, take_first(&mut ends));
        }
        while ends != 0 {
            visit(take_first(&mut starts), take_first(&mut ends));
        }
        if starts != 0 {
            open_start = take_first(&mut starts);
        }
        carry = inside >> (u64::BITS - 1);
    }
}

/// A bit for each byte that is part of a word, the first byte's lowest.
fn word_bits(block: &[u8; BLOCK_BYTES]) -> u64 {
    let flags = block.map(|byte| u8::from(is_word(byte)));
    // The product gathers the low bits of eight bytes in its top byte.
    let gather = |flags: &[u8; 8]| u64::from_le_bytes(*flags).wrapping_mul(0x0102_0408_1020_4080) >> 56;
    flags.as_chunks().0.iter().rev().fold(0, |bits, flags| bits << 8 | gather(flags))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

        #[test]
        fn counts_are_those_of_trying_every_position(
            names in prop::collection::vec("[aZ9_]{1,2}|[aZ-]{0,2}a[é-]?|é|a{70}", 0..20),
            text in "([aZ9_é @\\[`{/:-]{0,40}| a{70} |a{130}){0,8}",
        ) {
            let is_edge = |letter: Option<char>| !letter.is_some_and(|letter| letter.is_ascii_alphanumeric() || letter == '_');
            let count = |name: &str| {
                let splits = text.char_indices().map(|(start, _)| text.split_at(start));
                let around = splits.filter_map(|(before, rest)| Some((before, rest.strip_prefix(name)?)));
                around.filter(|(before, after)| is_edge(before.chars().last()) && is_edge(after.chars().next())).count()
            };
            let expected = names.iter().map(|name| count(name) as u32).enumerate().filter(|(_, count)| *count > 0);
            prop_assert_eq!(Words::new(&names).count(text.as_bytes()), Vec::from_iter(expected));
        }
    }
}
