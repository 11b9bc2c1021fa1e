//! Which column of a table is what: by the options, by the usual names, and by the first rows.

mod header;
mod row;
mod sample;

use itertools::Itertools;
use tracelore_log::Semantics;

use crate::{Layout, Problem, ReadOptions, limits};
use header::{CASE, COUNTERS, EVENT, Header, LIFECYCLE, MESSAGE, Role, STARTS, TIME, is_among};
pub(crate) use row::Scratch;
use sample::Sample;

/// How many rows are looked at to find the header and the kind of table.
pub(crate) const SAMPLE_ROWS: usize = 200;

/// The columns with which `convert` says what a plain table cannot.
pub(crate) mod converted {
    /// A case id that no other file's trace shares.
    pub const FULL_CASE: &str = "file:case";
    /// A JSON list of the propositions that are true.
    pub const TRUE: &str = "true";
    /// In the first row, a JSON list of all propositions.
    pub const PROPOSITIONS: &str = "propositions";
    /// In the first row, what a trace stands for.
    pub const SEMANTICS: &str = "semantics";
    /// Beside [`TRUE`], whether a row is inside the loop of a lasso.
    pub const LOOP: &str = "loop";
    /// The same where a proposition may be called `loop`.
    pub const CSV_LOOP: &str = "lasso:loop";
}

/// The columns of a table that make a log, by their places in its header.
#[derive(Clone, Debug)]
pub(crate) struct Columns {
    names: Vec<String>,
    /// Without it the table is one stream.
    case: Option<usize>,
    steps: Steps,
    pub time: Option<usize>,
    /// The date, if the time column holds only the time of day.
    date: Option<usize>,
    /// Whether the first rows have times, so that a row without one is a bad one.
    is_timed: bool,
    looping: Option<usize>,
    semantics: Option<Semantics>,
    /// What the user should know about the choice.
    pub notes: Vec<String>,
}

/// Where a row has its step.
#[derive(Clone, Debug)]
enum Steps {
    /// The parts of an event's name, and its lifecycle transition.
    Events(Vec<usize>, Option<usize>),
    /// Free text, whose templates are the events.
    Messages(usize),
    /// A column for each proposition.
    Propositions(Vec<usize>),
    /// A list of those that are true, and the ones that are known beforehand.
    Listed(usize, Vec<String>),
}

/// A table, and the columns that have found their role.
struct Chooser<'a> {
    header: Header<'a>,
    sample: Sample<'a>,
    options: &'a ReadOptions,
    taken: Vec<usize>,
    notes: Vec<String>,
}

impl Columns {
    /// `sample` is some of the first rows.
    pub fn choose(
        header: &[impl AsRef<str>],
        sample: &[Vec<String>],
        options: &ReadOptions,
    ) -> Result<Self, Problem> {
        Problem::check_limit(header.len(), limits::COLUMNS, "columns")?;
        let (given, earlier, header) = (&options.layout, &options.earlier, Header::new(header));
        let by_user = given.event.iter().chain(&given.case).chain(&given.time);
        let taken = by_user.filter_map(|name| header.named(&EVENT, name).ok()?).collect();
        let (sample, notes) = (Sample(sample), Vec::new());
        let mut table = Chooser { header, sample, options, taken, notes };

        let case = table.header.choose(&CASE, [&given.case, &earlier.case], &table.taken)?;
        let named_time = table.header.choose(&TIME, [&given.time, &earlier.time], &table.taken)?;
        let mut looping = table.exactly(converted::CSV_LOOP);
        table.taken.extend([case, named_time, looping].into_iter().flatten());
        let steps = table.steps()?;
        if let Steps::Listed(..) = steps {
            looping = table.exactly(converted::LOOP);
        }
        table.taken.extend(steps.columns().chain(looping));
        let time = if named_time.is_some() { named_time } else { table.time_by_values()? };
        let date = time.and_then(|time| table.date_for(time));
        table.taken.extend(time.into_iter().chain(date));
        if case.is_none() {
            table.suggest_case();
        }
        let declared = table.first(converted::SEMANTICS).and_then(|name| name.parse().ok());
        Ok(Self {
            names: table.header.names.iter().map(|&name| name.to_owned()).collect(),
            is_timed: time.is_some_and(|time| table.sample.filled(time).next().is_some()),
            semantics: (looping.map(|_| Semantics::Lasso))
                .or(declared.filter(|&declared| declared != Semantics::Lasso)),
            notes: table.notes,
            case,
            steps,
            time,
            date,
            looping,
        })
    }

    /// How many of the case, the event and the time a row would name if it were the header.
    pub fn recognised(row: &[impl AsRef<str>], options: &ReadOptions) -> usize {
        let (header, layouts) = (Header::new(row), [&options.layout, &options.earlier]);
        let found = |role: &Role, names: Vec<&String>| {
            names.iter().any(|name| !matches!(header.named(role, name), Ok(None)))
                || !matches!(header.usual(role, &[]), Ok(None))
        };
        usize::from(found(&CASE, layouts.iter().flat_map(|layout| &layout.case).collect()))
            + usize::from(found(&EVENT, layouts.iter().flat_map(|layout| &layout.event).collect()))
            + usize::from(found(&TIME, layouts.iter().flat_map(|layout| &layout.time).collect()))
    }

    /// How much a table looks like a log and not like a summary of one. Its columns may have
    /// unusual names, so dates count too.
    pub fn merit(header: &[String], sample: &[Vec<String>], options: &ReadOptions) -> usize {
        let has_dates = (0..header.len()).any(|column| Sample(sample).holds_dates(column));
        Self::recognised(header, options) + usize::from(has_dates)
    }

    /// The chosen columns by name.
    pub fn layout(&self) -> Layout {
        let name = |column: usize| self.names[column].clone();
        let event = match &self.steps {
            Steps::Events(parts, _) => parts.iter().copied().map(name).collect(),
            Steps::Messages(column) => vec![name(*column)],
            _ => Vec::new(),
        };
        Layout { case: self.case.map(name), event, time: self.time.map(name), ..Layout::default() }
    }

    /// The columns that are read.
    pub fn used(&self) -> impl Iterator<Item = usize> {
        self.used_as_text(false)
    }

    /// The same, without that of times if its type says what they are.
    pub fn used_as_text(&self, has_typed_times: bool) -> impl Iterator<Item = usize> {
        let single = [self.case, self.time.filter(|_| !has_typed_times), self.date, self.looping];
        single.into_iter().flatten().chain(self.steps.columns())
    }

    /// The column of times, unless it is joined with one of dates.
    pub fn whole_time(&self) -> Option<usize> {
        self.time.filter(|_| self.date.is_none())
    }
}

impl Steps {
    fn columns(&self) -> impl Iterator<Item = usize> {
        let (several, single) = match self {
            Self::Events(parts, lifecycle) => (&parts[..], *lifecycle),
            Self::Propositions(columns) => (&columns[..], None),
            Self::Messages(column) | Self::Listed(column, _) => (&[][..], Some(*column)),
        };
        several.iter().copied().chain(single)
    }
}

impl Chooser<'_> {
    fn free(&self) -> impl Iterator<Item = usize> {
        (0..self.header.names.len()).filter(|column| !self.taken.contains(column))
    }

    fn exactly(&self, name: &str) -> Option<usize> {
        self.header.names.iter().position(|known| *known == name)
    }

    /// A column's value in the first row.
    fn first(&self, name: &str) -> Option<&str> {
        self.sample.values(self.exactly(name)?).next()
    }

    fn steps(&self) -> Result<Steps, Problem> {
        let (header, options) = (&self.header, self.options);
        let list = |name| serde_json::from_str::<Vec<String>>(self.first(name)?).ok();
        if let Some(column) = self.exactly(converted::TRUE)
            && options.layout.event.is_empty()
            && list(converted::TRUE).is_some()
        {
            return Ok(Steps::Listed(column, list(converted::PROPOSITIONS).unwrap_or_default()));
        }
        let is_truth = |&column: &usize| self.sample.holds_truths(column);
        let may_be_proposition = |column: &usize| {
            let is_counter = header.names[*column].is_empty()
                || is_among(COUNTERS, &header.plain[*column]) && !is_truth(column);
            !is_counter
                && !self.sample.holds_dates(*column)
                && options.admits(&[header.names[*column]])
        };
        let others = self.free().filter(may_be_proposition).collect_vec();
        let event = header.events(options, &self.taken);
        let has_event = event.as_ref().is_ok_and(|event| !event.is_empty());
        let (given, earlier) = (&options.layout.event, &options.earlier.event);
        let named_by_user = !given.is_empty() || has_event && !earlier.is_empty();
        // A proposition may be called `action`, but a lone column of that name holds events.
        let may_be_boolean = !has_event || others.len() > 1 && !self.sample.0.is_empty();
        if !named_by_user && may_be_boolean && !others.is_empty() && others.iter().all(is_truth) {
            return match others.iter().map(|&column| header.names[column]).duplicates().next() {
                Some(name) => Err(Problem::malformed(format!("two columns are called `{name}`"))),
                None => Ok(Steps::Propositions(others)),
            };
        }
        let event = event?;
        let may_be_text = given.is_empty() && (earlier.is_empty() || !options.templates.is_empty());
        match event[..] {
            [] => {
                let mut what = "no column has a usual name for the event".to_owned();
                let odd = others.iter().filter(|other| !is_truth(other)).collect_vec();
                if let Some(&&odd) = odd.first().filter(|_| 2 * odd.len() <= others.len()) {
                    let odd = header.names[odd];
                    what += &format!(
                        ", and `{odd}` holds more than truth values (--drop leaves it out)"
                    );
                }
                Err(header.problem(&EVENT, what))
            }
            [only] if may_be_text && is_among(MESSAGE, &header.plain[only]) => {
                Ok(Steps::Messages(only))
            }
            _ => Ok(Steps::Events(event, header.usual(&LIFECYCLE, &[])?)),
        }
    }

    /// The one column of dates, or the one of starts. Rows would be out of order without it.
    fn time_by_values(&mut self) -> Result<Option<usize>, Problem> {
        if self.options.omits(|layout| &layout.time) {
            return Ok(None);
        }
        let mut found = self.free().filter(|&column| self.sample.holds_dates(column)).collect_vec();
        if found.is_empty() {
            return Ok(None);
        }
        found.extend(self.free().filter(|&column| self.sample.holds_times_of_day(column)));
        let is_start =
            |column: &usize| STARTS.iter().any(|word| self.header.plain[*column].contains(word));
        if found.iter().any(is_start) {
            found.retain(is_start);
        }
        let time = self.header.only(&TIME, found)?;
        let name = time.map(|time| self.header.names[time]);
        let note = |name| format!("times are taken from `{name}`; --time chooses another column");
        self.notes.extend(name.map(note));
        Ok(time)
    }

    /// The nearest dates, before rather than after, if a column holds only the time of day.
    fn date_for(&mut self, time: usize) -> Option<usize> {
        let dates = self.free().filter(|&column| column != time && self.sample.holds_dates(column));
        let distance =
            |&column: &usize| (self.header.plain[column] != "date", time.abs_diff(column), column);
        let date = dates.min_by_key(distance).filter(|_| self.sample.holds_times_of_day(time))?;
        if self.header.plain[date] != "date" {
            let [date, time] = [date, time].map(|column| self.header.names[column]);
            self.notes.push(format!("the times of day in `{time}` are on the dates in `{date}`"));
        }
        Some(date)
    }

    /// Says so if the table is read as one stream although a column may hold case ids.
    fn suggest_case(&mut self) {
        if self.options.omits(|layout| &layout.case) || self.options.earlier.format.is_some() {
            return;
        }
        let is_called_id = |&column: &usize| {
            let endings = ["id", "no", "nr", "number", "nummer", "key"];
            self.header.names[column].ends_with('#')
                || endings.iter().any(|end| self.header.plain[column].ends_with(end))
        };
        let likely = self.free().find(|&column| self.sample.comes_in_runs(column));
        if let Some(column) = likely.or_else(|| self.free().find(is_called_id)) {
            self.notes.push(format!(
                "no column has a usual name for the case, so this is one stream; --case '{}' \
                 would cut it into cases",
                self.header.names[column]
            ));
        }
    }
}
