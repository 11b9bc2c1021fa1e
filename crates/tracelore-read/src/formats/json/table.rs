//! Records as the rows of a table, whose columns are dotted paths.

use std::borrow::Cow;
use std::sync::Arc;

use tracelore_log::{Names, Semantics};

use super::fields::{Object, text};
use super::{Dialect, Fault, first_value, is_between_records, syntax};
use crate::batch::Batch;
use crate::columns::{Columns, SAMPLE_ROWS, Scratch, converted};
use crate::source::{Block, count_lines, offset};
use crate::{Problem, ReadError, ReadOptions, limits};

#[derive(Clone)]
pub(super) struct Table {
    pub columns: Arc<Columns>,
    /// The path of each column that is read, in their order.
    paths: Arc<[(usize, String)]>,
    scratch: Scratch,
}

impl Table {
    /// The header is the paths of the first records.
    pub fn new(head: &Block, options: &ReadOptions) -> Result<Self, ReadError> {
        let (mut header, mut rows, mut rest) = (Names::default(), Vec::new(), &head.text[..]);
        let mut fault = None;
        while rows.len() < SAMPLE_ROWS {
            rest = rest.trim_start_matches(is_between_records);
            let length = match first_value::<Object>(rest) {
                _ if rest.is_empty() || rest.starts_with(']') => break,
                Ok((record, length)) => {
                    rows.push(Vec::new());
                    let row = rows.last_mut().expect("one was just added");
                    flatten(&record, "", 1, &mut header, row)
                        .map_err(|problem| problem.at(head.line))?;
                    length
                }
                Err(error) => {
                    if fault.is_none() && (!error.is_eof() || rows.is_empty()) {
                        let before = count_lines(&head.text.as_bytes()[..offset(&head.text, rest)]);
                        fault = Some(
                            syntax(&error).at(head.line + before + error.line().max(1) as u64 - 1),
                        );
                    }
                    if error.is_eof() { rest.len() } else { rest.find('\n').unwrap_or(rest.len()) }
                }
            };
            rest = &rest[length..];
        }
        if rows.is_empty() {
            return Err(fault.unwrap_or(Problem::Empty.into()));
        }
        // The first loop of converted lassos may come after the sample.
        let semantics = header.find(converted::SEMANTICS).and_then(|at| rows[0].get(at as usize));
        if semantics.is_some_and(|name| name.parse() == Ok(Semantics::Lasso)) {
            header.intern(converted::LOOP);
        }
        let header: Vec<&str> = header.iter().collect();
        // After text that is not JSON, what was taken for records may be their insides.
        let columns = Columns::choose(&header, &rows, options)
            .map_err(|problem| fault.unwrap_or(problem.into()))?;
        let mut paths: Vec<_> =
            columns.used().map(|column| (column, header[column].to_owned())).collect();
        paths.sort();
        Ok(Self { columns: Arc::new(columns), paths: paths.into(), scratch: Scratch::default() })
    }
}

fn flatten(
    object: &Object,
    prefix: &str,
    depth: usize,
    header: &mut Names,
    row: &mut Vec<String>,
) -> Result<(), Problem> {
    Problem::check_limit(depth, limits::NESTING, "levels of nesting")?;
    for (key, value) in &object.0 {
        let path = format!("{prefix}{}", key.0);
        if let Some(inner) = Object::of(value) {
            flatten(&inner, &(path + "."), depth + 1, header, row)?;
            continue;
        }
        let column = header.intern(&path) as usize;
        Problem::check_limit(header.len(), limits::COLUMNS, "columns")?;
        row.resize(header.len(), String::new());
        row[column] = text(value).into();
    }
    Ok(())
}

impl Dialect for Table {
    fn record(&mut self, json: &str, line: u64, batch: &mut Batch) -> Result<usize, Fault> {
        let (record, length) = first_value::<Object>(json)?;
        let values: Vec<Cow<str>> = self
            .paths
            .iter()
            .map(|(_, path)| record.get(path).map(text).unwrap_or_default())
            .collect();
        let field = |column| &*values[self.paths.partition_point(|&(before, _)| before < column)];
        if batch.rows.is_empty() {
            self.columns.prepare(batch);
        }
        let row = self.columns.push(field, None, line, &mut self.scratch, batch);
        batch.tolerate(row, line).map_err(Fault::Row).and(Ok(length))
    }
}
