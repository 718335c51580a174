//! How much one endpoint may add to an analysis, so that no server can stop the month's report.

/// The most fields that are judged on one endpoint. This is several times what the largest gateways list.
const MOST_FIELDS: usize = 200_000;
const MOST_ROWS: usize = 20_000;
/// The bytes of rows allowed for each byte of the tool list. Each row repeats its URL, tool and pointer, so without a
/// limit the rows could be far larger than the reply that they come from.
const ROW_BYTES_A_BYTE: usize = 8;
const LEAST_ROW_BYTES: usize = 256 << 10;
const MOST_ROW_BYTES: usize = 16 << 20;

pub struct Budget {
    fields: usize,
    rows: usize,
    row_bytes: usize,
    pub is_used_up: bool,
}

impl Budget {
    /// Makes the budget for a list of tools that has `size` bytes.
    pub fn new(size: usize) -> Self {
        let row_bytes = (LEAST_ROW_BYTES + ROW_BYTES_A_BYTE * size).min(MOST_ROW_BYTES);
        Self {
            fields: MOST_FIELDS,
            rows: MOST_ROWS,
            row_bytes,
            is_used_up: false,
        }
    }

    /// Returns whether so many more fields may be judged.
    pub fn take_fields(&mut self, count: usize) -> bool {
        self.is_used_up |= count > self.fields;
        self.fields = self.fields.saturating_sub(count);
        !self.is_used_up
    }

    /// Returns whether one more row of so many bytes may be written.
    pub fn take_row(&mut self, bytes: usize) -> bool {
        self.is_used_up |= self.rows == 0 || bytes > self.row_bytes;
        self.rows = self.rows.saturating_sub(1);
        self.row_bytes = self.row_bytes.saturating_sub(bytes);
        !self.is_used_up
    }
}
