//! Input past these limits is refused.

/// Bytes in one line, row, XML tag or JSON record.
pub const RECORD_BYTES: usize = 128 << 20;
/// Levels of XML elements or JSON values inside one another.
pub const NESTING: usize = 100;
/// Distinct event types in one log.
pub const EVENT_TYPES: usize = 100_000;
/// Distinct messages of a raw log, after masking.
pub const MESSAGES: usize = 1_000_000;
/// Columns of a table, and propositions of a Boolean trace.
pub const COLUMNS: usize = 16_384;
