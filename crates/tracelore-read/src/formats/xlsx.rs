//! Excel workbooks, read cell by cell. The line of a row is its number in the sheet.

use std::cmp::Reverse;
use std::fs::File;
use std::io::{self, BufReader};

use calamine::{DataRef, Reader, Xlsx};
use tracelore_log::text::listed;

use super::binary::{Rows, damaged};
use super::csv::find_header;
use crate::columns::{Columns, SAMPLE_ROWS, Scratch};
use crate::{Layout, Problem, ReadError, ReadOptions, limits};

type Workbook = Xlsx<BufReader<File>>;
type Row = (u64, Vec<String>);

/// The numbers that a date cell can show, up to the end of 9999.
const SERIAL_DAYS: std::ops::Range<f64> = 0.0..2_958_466.0;

fn unreadable(error: impl std::fmt::Display) -> Problem {
    Problem::Malformed(format!("this zip file cannot be read as an xlsx workbook: {error}"))
}

pub(super) fn read(
    file: File,
    options: &ReadOptions,
    rows: &mut Rows,
) -> Result<Layout, ReadError> {
    verify_checksums(&file)?;
    let mut workbook = Xlsx::new(BufReader::new(file)).map_err(unreadable)?;
    let (sheet, header_line, columns) =
        choose_sheet(&mut workbook, options, &mut rows.batch.notes)?;
    rows.batch.notes.extend(columns.notes.clone());
    let mut scratch = Scratch::default();
    for row in rows_of(&mut workbook, &sheet)? {
        let (line, cells) = row?;
        if rows.batch.is_full() {
            rows.pass_on()?;
        }
        if rows.batch.rows.is_empty() {
            columns.prepare(&mut rows.batch);
        }
        if line > header_line {
            let field = |column: usize| cells.get(column).map_or("", String::as_str);
            let pushed = columns.push(field, None, line, &mut scratch, &mut rows.batch);
            rows.batch.tolerate(pushed, line)?;
        }
    }
    Ok(Layout { sheet: Some(sheet), ..columns.layout() })
}

/// The reader of cells stops before the end of a part, where its checksum would be compared.
fn verify_checksums(file: &File) -> Result<(), Problem> {
    let mut archive = zip::ZipArchive::new(BufReader::new(file)).map_err(unreadable)?;
    for index in 0..archive.len() {
        let mut part = archive.by_index(index).map_err(unreadable)?;
        io::copy(&mut part, &mut io::sink()).map_err(damaged)?;
    }
    Ok(())
}

/// The sheet that was asked for, or else the first that looks most like a log; with its header's line.
fn choose_sheet(
    workbook: &mut Workbook,
    options: &ReadOptions,
    notes: &mut Vec<String>,
) -> Result<(String, u64, Columns), ReadError> {
    let mut sheets = workbook.sheet_names();
    let wanted = options.layout.sheet.as_ref().or(options
        .earlier
        .sheet
        .as_ref()
        .filter(|sheet| sheets.contains(sheet)));
    if let Some(wanted) = wanted {
        if !sheets.contains(wanted) {
            return Err(Problem::Options(format!(
                "there is no sheet `{wanted}`, only {}",
                listed(&sheets, "and")
            ))
            .into());
        }
        sheets = vec![wanted.clone()];
    }
    let mut tables = Vec::new();
    for sheet in sheets {
        // A chart has no cells.
        let Ok(rows) = rows_of(workbook, &sheet) else { continue };
        let (lines, sample): (Vec<u64>, Vec<_>) =
            rows.take(SAMPLE_ROWS).collect::<Result<_, _>>()?;
        let (header, _) = find_header(&sample, options);
        if let [names, rows @ ..] = &sample[header..]
            && !rows.is_empty()
        {
            let columns = Columns::choose(names, rows, options);
            let merit = Columns::merit(names, rows, options);
            // A summary beside a log of only activities names them too, but is short.
            let is_long = merit < 2 && sample.len() == SAMPLE_ROWS;
            tables.push(((merit, is_long, columns.is_ok()), sheet, lines[header], columns));
        }
    }
    tables.sort_by_key(|&(rank, ..)| Reverse(rank));
    let mut tables = tables.into_iter();
    let ((merit, ..), sheet, line, columns) = tables.next().ok_or(Problem::Empty)?;
    if let Some((_, other, ..)) = tables.find(|((other, ..), ..)| *other >= merit.min(2)) {
        notes.push(format!(
            "reading only the sheet `{sheet}`; --sheet chooses another, such as `{other}`"
        ));
    }
    Ok((sheet, line, columns.map_err(|problem| problem.at(line))?))
}

/// The rows that are not blank.
fn rows_of<'a>(
    workbook: &'a mut Workbook,
    sheet: &str,
) -> Result<impl Iterator<Item = Result<Row, Problem>> + use<'a>, Problem> {
    let mut cells = workbook.worksheet_cells_reader(sheet).map_err(unreadable)?;
    let mut current: Option<Row> = None;
    let mut is_over = false;
    let mut next = move || {
        while !is_over && let Some(cell) = cells.next_cell().map_err(unreadable)? {
            let ((row, column), value) = (cell.get_position(), text(cell.get_value()));
            let (line, column) = (u64::from(row) + 1, column as usize);
            if value.is_empty() {
                continue;
            }
            Problem::check_limit(column + 1, limits::COLUMNS, "columns")?;
            let finished = current.take_if(|(own, _)| *own != line);
            let (_, fields) = current.get_or_insert((line, Vec::new()));
            fields.resize(fields.len().max(column + 1), String::new());
            fields[column] = value;
            if finished.is_some() {
                return Ok(finished);
            }
        }
        is_over = true;
        Ok(current.take())
    };
    Ok(std::iter::from_fn(move || next().transpose()))
}

fn text(cell: &DataRef) -> String {
    match cell {
        DataRef::String(text) | DataRef::DateTimeIso(text) | DataRef::DurationIso(text) => {
            text.trim().into()
        }
        DataRef::SharedString(text) => text.trim().into(),
        DataRef::Int(number) => number.to_string(),
        DataRef::Float(number) => number.to_string(),
        DataRef::Bool(truth) => truth.to_string(),
        DataRef::DateTime(time) if !SERIAL_DAYS.contains(&time.as_f64()) => {
            time.as_f64().to_string()
        }
        DataRef::DateTime(time) => {
            let (year, month, day, hour, minute, second, milli) = time.to_ymd_hms_milli();
            let date = if time.as_f64() < 1.0 {
                String::new()
            } else {
                format!("{year}-{month:02}-{day:02} ")
            };
            format!("{date}{hour:02}:{minute:02}:{second:02}.{milli:03}")
        }
        DataRef::Error(error) => error.to_string(),
        DataRef::Empty => String::new(),
    }
}
