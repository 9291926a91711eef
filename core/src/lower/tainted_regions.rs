//! Finds the tainted region of an item. A unit may have thousands of each, so a linear search would dominate lowering.

use fencepost_grammar::ast::Extent;
use fencepost_grammar::{Span, TaintedRegion};

use crate::ir::IS_VERIFIED;

pub struct TaintedRegionIndex<'a> {
    /// Sorted by the ends of their extents.
    regions: &'a [TaintedRegion<'a>],
    /// For each region, the index of the next one whose extent starts earlier, or the number of regions.
    next_enclosing_indices: Vec<usize>,
    /// The span and the index of each region, sorted.
    spans: Vec<(Span, usize)>,
}

impl<'a> TaintedRegionIndex<'a> {
    pub fn new(regions: &'a [TaintedRegion<'a>]) -> Self {
        assert!(!IS_VERIFIED || regions.is_sorted_by_key(|region| region.extent.end));
        let mut next_enclosing_indices = vec![regions.len(); regions.len()];
        let mut pending_indices = Vec::<usize>::new();
        for (index, region) in regions.iter().enumerate() {
            while let Some(inner) = pending_indices.pop_if(|inner| region.extent.start < regions[*inner].extent.start) {
                next_enclosing_indices[inner] = index;
            }
            pending_indices.push(index);
        }
        let mut spans = Vec::from_iter(regions.iter().map(|region| region.span).zip(0..));
        spans.sort_unstable();
        Self { regions, next_enclosing_indices, spans }
    }

    /// Returns the first region that is inside `span` or overlaps `extent`.
    pub fn find_region(&self, span: Span, extent: Extent) -> Option<&'a TaintedRegion<'a>> {
        let mut overlapping_index = self.regions.partition_point(|region| region.extent.end <= extent.start);
        while self.regions.get(overlapping_index).is_some_and(|region| region.extent.start >= extent.end) {
            overlapping_index = self.next_enclosing_indices[overlapping_index];
        }
        let first = self.spans.partition_point(|(other, _)| (other.file, other.start) < (span.file, span.start));
        let candidates =
            self.spans[first..].iter().take_while(|(other, _)| other.file == span.file && other.start <= span.end);
        let inner_indices = candidates.filter(|(other, _)| span.contains(*other)).map(|&(_, index)| index);
        self.regions.get(inner_indices.fold(overlapping_index, usize::min))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_index_agrees_with_a_linear_search() {
        let ranges = Vec::from_iter((0..5).flat_map(|end| (0..=end).map(move |start| (start, end))));
        let create_span = |(start, end)| Span { start, end, ..Span::default() };
        for selection in (0..1u32 << ranges.len()).step_by(97) {
            let selected = ranges.iter().zip(ranges.iter().rev()).zip(0..).filter(|(_, bit)| selection >> bit & 1 == 1);
            let regions = Vec::from_iter(selected.map(|((&(start, end), &bytes), _)| TaintedRegion {
                name: "",
                is_predefined: false,
                span: create_span(bytes),
                extent: Extent { start, end },
            }));
            let index = TaintedRegionIndex::new(&regions);
            for &(start, end) in &ranges {
                for span in ranges.iter().copied().map(create_span) {
                    let expected = regions.iter().find(|region| {
                        span.contains(region.span) || region.extent.start < end && start < region.extent.end
                    });
                    assert_eq!(index.find_region(span, Extent { start, end }), expected);
                }
            }
        }
    }
}
