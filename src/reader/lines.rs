//! From an offset in a file to its line.

/// Counts lines as far as they are asked for, so that offsets in rising order cost one pass.
pub struct Lines<'t> {
    text: &'t str,
    offset: usize,
    line: usize,
}

impl<'t> Lines<'t> {
    pub fn of(text: &'t str) -> Self {
        Self {
            text,
            offset: 0,
            line: 1,
        }
    }

    pub fn at(&mut self, offset: usize) -> usize {
        if offset < self.offset {
            *self = Self::of(self.text);
        }
        let passed = self
            .text
            .as_bytes()
            .get(self.offset..offset)
            .unwrap_or_default();
        self.line += memchr::memchr_iter(b'\n', passed).count();
        self.offset = offset;
        self.line
    }
}
