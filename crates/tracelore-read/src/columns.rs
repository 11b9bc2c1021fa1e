//! Which column of a table is what, and rows of any table to steps.

use itertools::Itertools;

use crate::batch::{Batch, TRANSITION};
use crate::error::excerpt;
use crate::options::NONE;
use crate::time::Stamp;
use crate::{Layout, Problem, ReadOptions, limits};

/// The usual names of a column, best first. Two that match one entry are ambiguous.
struct Role {
    option: &'static str,
    usual: &'static [&'static str],
}

const CASE: Role = Role {
    option: "case",
    usual: &[
        "caseconceptname",
        "caseid casekey caseidentifier casenumber caseno casename case",
        "traceid trace contexttraceid",
        "processinstanceid instanceid runid run sessionid session blockid requestid \
         correlationid transactionid",
    ],
};
const EVENT: Role = Role {
    option: "event",
    usual: &[
        "conceptname",
        "activity activityname activityen event eventname",
        "eventtype activitytype eventaction",
        "eventtemplate",
        "action operation operationname spanname syscall canid arbitrationid task taskname",
        "name",
        "eventid activityid",
        MESSAGE,
    ],
};
const MESSAGE: &str = "message msg body";
const TIME: Role = Role {
    option: "time",
    usual: &[
        "timetimestamp",
        "timestamp eventtime eventtimestamp datetime",
        "time",
        "completetimestamp completetime",
        "starttimestamp starttime starttimeunixnano timeunixnano",
        "endtimestamp endtime",
        "ts t createdat timestampms timestampus timestampns timems timeus timens times timeutc \
         timestamputc eventdate",
        "date",
    ],
};
const LIFECYCLE: Role =
    Role { option: "lifecycle", usual: &["lifecycletransition", "lifecycle transition"] };
/// Columns of a Boolean table that number its rows.
const COUNTERS: &str = "step cycle tick index position unnamed0";

/// A header without letter case, spaces and punctuation.
fn plain(name: &str) -> String {
    name.chars().filter(|c| c.is_alphanumeric()).flat_map(char::to_lowercase).collect()
}

fn is_among(names: &str, name: &str) -> bool {
    names.split(' ').contains(&name)
}

struct Header<'a> {
    names: Vec<&'a str>,
    plain: Vec<String>,
}

impl<'a> Header<'a> {
    fn new(names: &'a [impl AsRef<str>]) -> Self {
        let names: Vec<&str> = names.iter().map(|name| name.as_ref().trim()).collect();
        Self { plain: names.iter().map(|name| plain(name)).collect(), names }
    }

    fn problem(&self, role: &Role, what: String) -> Problem {
        let columns = self.names.iter().filter(|name| !name.is_empty()).take(60);
        Problem::Column {
            what,
            role: role.option,
            columns: columns.map(|name| excerpt(name)).collect(),
        }
    }

    fn only(&self, role: &Role, found: Vec<usize>) -> Result<Option<usize>, Problem> {
        let [first, second, ..] = found[..] else { return Ok(found.first().copied()) };
        let (first, second) = (self.names[first], self.names[second]);
        Err(self
            .problem(role, format!("both `{first}` and `{second}` could be the {}", role.option)))
    }

    fn named(&self, role: &Role, name: &str) -> Result<Option<usize>, Problem> {
        let mut found: Vec<_> =
            self.names.iter().positions(|known| *known == name.trim()).collect();
        let name = plain(name);
        if found.is_empty() && !name.is_empty() {
            found.extend(self.plain.iter().positions(|known| *known == name));
        }
        self.only(role, found)
    }

    fn required(&self, role: &Role, name: &str) -> Result<usize, Problem> {
        let missing = || self.problem(role, format!("there is no column `{name}`"));
        self.named(role, name)?.ok_or_else(missing)
    }

    fn usual(&self, role: &Role, taken: &[usize]) -> Result<Option<usize>, Problem> {
        let matches = |names: &&str| -> Vec<usize> {
            let found = self.plain.iter().positions(|name| is_among(names, name));
            found.filter(|column| !taken.contains(column)).collect()
        };
        let best = role.usual.iter().map(matches).find(|found| !found.is_empty());
        self.only(role, best.unwrap_or_default())
    }

    /// The column that the user named, or else that of the earlier log, or else the usual one.
    fn choose(
        &self,
        role: &Role,
        [given, earlier]: [&Option<String>; 2],
        taken: &[usize],
    ) -> Result<Option<usize>, Problem> {
        match (given.as_deref(), earlier.as_deref()) {
            (Some(NONE), _) | (None, Some(NONE)) => Ok(None),
            (Some(name), _) => self.required(role, name).map(Some),
            (None, Some(name)) if let Some(column) = self.named(role, name)? => Ok(Some(column)),
            _ => self.usual(role, taken),
        }
    }

    fn events(&self, options: &ReadOptions, taken: &[usize]) -> Result<Vec<usize>, Problem> {
        let all = |names: &[String]| -> Result<Vec<usize>, Problem> {
            names.iter().map(|name| self.required(&EVENT, name)).collect()
        };
        match all(&options.earlier.event) {
            _ if !options.layout.event.is_empty() => all(&options.layout.event),
            Ok(columns) if !columns.is_empty() => Ok(columns),
            _ => Ok(self.usual(&EVENT, taken)?.into_iter().collect()),
        }
    }
}

/// The columns of a table that make a log, by their places in its header.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Columns {
    /// The case id. Without it the table is one stream.
    pub case: Option<usize>,
    /// The parts of the event's name; none in a Boolean table.
    pub event: Vec<usize>,
    /// The lifecycle transition.
    pub lifecycle: Option<usize>,
    /// The time.
    pub time: Option<usize>,
    /// The date, if the time column holds only the time of day.
    pub date: Option<usize>,
    /// In a Boolean table, the propositions.
    pub propositions: Vec<usize>,
    /// Whether the event column holds free text, whose templates are the events.
    pub messages: bool,
    names: Vec<String>,
}

impl Columns {
    /// Chooses by the options and the usual names. A table with no event column is Boolean if its
    /// other columns hold only truth values in `sample`, some of its first rows.
    pub fn choose(
        header: &[impl AsRef<str>],
        sample: &[Vec<String>],
        options: &ReadOptions,
    ) -> Result<Self, Problem> {
        Problem::check_limit(header.len(), limits::COLUMNS, "columns")?;
        let (given, earlier, header) = (&options.layout, &options.earlier, Header::new(header));
        let by_user = given.event.iter().chain(&given.case).chain(&given.time);
        let mut taken: Vec<_> =
            by_user.filter_map(|name| header.named(&EVENT, name).ok()?).collect();
        let case = header.choose(&CASE, [&given.case, &earlier.case], &taken)?;
        let time = header.choose(&TIME, [&given.time, &earlier.time], &taken)?;
        taken.extend(case.iter().chain(&time));
        let values = |column: usize| sample.iter().filter_map(move |row| row.get(column));
        let is_time_of_day =
            |value: &String| value.get(..3).is_some_and(|start| start.contains(':'));
        let date = (header.plain.iter().position(|name| name == "date")).filter(|date| {
            !taken.contains(date) && time.is_some_and(|time| values(time).any(is_time_of_day))
        });
        let names = header.names.iter().map(|&name| name.to_owned()).collect();
        let mut columns = Self { case, time, date, names, ..Self::default() };

        let is_truth = |&column: &usize| values(column).all(|value| truth(value).is_some());
        let is_counter = |column: usize| {
            header.names[column].is_empty()
                || is_among(COUNTERS, &header.plain[column]) && !is_truth(&column)
        };
        let others = (0..header.names.len()).filter(|column| !taken.contains(column));
        let others: Vec<_> = others
            .filter(|&other| {
                Some(other) != date && !is_counter(other) && options.admits(&[header.names[other]])
            })
            .collect();
        let event = header.events(options, &taken);
        let has_event = event.as_ref().is_ok_and(|event| !event.is_empty());
        let named_by_user = !given.event.is_empty() || has_event && !earlier.event.is_empty();
        // A proposition may be called `action`, but a lone column of that name holds events.
        let may_be_boolean = !has_event || others.len() > 1 && !sample.is_empty();
        if !named_by_user && may_be_boolean && !others.is_empty() && others.iter().all(is_truth) {
            if let Some(name) =
                others.iter().map(|&column| header.names[column]).duplicates().next()
            {
                return Err(Problem::malformed(format!("two columns are called `{name}`")));
            }
            columns.propositions = others;
            return Ok(columns);
        }
        columns.event = event?;
        match columns.event[..] {
            [] => {
                let mut what = "no column has a usual name for the event".to_owned();
                if let (Some(&odd), true) =
                    (others.iter().find(|other| !is_truth(other)), others.iter().any(is_truth))
                {
                    what += &format!(
                        ", and `{}` holds more than truth values (--drop leaves it out)",
                        header.names[odd]
                    );
                }
                return Err(header.problem(&EVENT, what));
            }
            [only] => {
                columns.messages = given.event.is_empty() && is_among(MESSAGE, &header.plain[only])
            }
            _ => {}
        }
        columns.messages &= earlier.event.is_empty() || !options.templates.is_empty();
        columns.lifecycle = header.usual(&LIFECYCLE, &[])?;
        Ok(columns)
    }

    /// How many of the case, the event and the time a row would name if it were the header.
    pub(crate) fn recognised(row: &[impl AsRef<str>], options: &ReadOptions) -> usize {
        let (header, layouts) = (Header::new(row), [&options.layout, &options.earlier]);
        let found = |role: &Role, names: Vec<&String>| {
            names.iter().any(|name| !matches!(header.named(role, name), Ok(None)))
                || !matches!(header.usual(role, &[]), Ok(None))
        };
        usize::from(found(&CASE, layouts.iter().flat_map(|layout| &layout.case).collect()))
            + usize::from(found(&EVENT, layouts.iter().flat_map(|layout| &layout.event).collect()))
            + usize::from(found(&TIME, layouts.iter().flat_map(|layout| &layout.time).collect()))
    }

    /// The chosen columns by name.
    pub fn layout(&self) -> Layout {
        let name = |&column: &usize| self.names[column].clone();
        Layout {
            case: self.case.as_ref().map(name),
            event: self.event.iter().map(name).collect(),
            time: self.time.as_ref().map(name),
            ..Layout::default()
        }
    }

    /// Says so if the table is read as one stream although a column may hold case ids.
    pub(crate) fn notes(&self, options: &ReadOptions) -> Vec<String> {
        let is_stream = self.case.is_none()
            && !options.omits(|layout| &layout.case)
            && options.earlier.format.is_none();
        let unused = self
            .names
            .iter()
            .enumerate()
            .filter(|(column, _)| is_stream && !self.used().contains(column));
        let likely = unused.map(|(_, name)| name).find(|name| plain(name).ends_with("id"));
        let note = |name| {
            format!(
                "no column has a usual name for the case, so this is one stream; --case '{name}' would cut it into cases"
            )
        };
        likely.map(note).into_iter().collect()
    }

    /// The columns that are read.
    pub fn used(&self) -> impl Iterator<Item = usize> {
        let single = [self.case, self.lifecycle, self.time, self.date].into_iter().flatten();
        single.chain(self.event.iter().chain(&self.propositions).copied())
    }

    /// Tells a batch what its steps will be.
    pub(crate) fn prepare(&self, batch: &mut Batch) {
        batch.traits.messages = self.messages;
        if self.event.is_empty() {
            let names = self.propositions.iter().map(|&column| self.names[column].clone());
            batch.propositions = Some(names.collect());
        }
    }

    /// The case, event and time, if a row needs nothing else for [`Batch::push_plain`].
    pub(crate) fn plain(&self) -> Option<(Option<usize>, usize, Option<usize>)> {
        let is_plain =
            self.event.len() == 1 && self.lifecycle.or(self.date).is_none() && !self.messages;
        is_plain.then(|| (self.case, self.event[0], self.time))
    }

    /// Adds a row, given the text of each of its fields.
    pub(crate) fn push<'a>(
        &self,
        field: impl Fn(usize) -> &'a str,
        line: u64,
        scratch: &mut String,
        batch: &mut Batch,
    ) -> Result<(), Problem> {
        self.push_at(field, None, line, scratch, batch)
    }

    /// As [`Self::push`], with a time that needs no parsing if there is one.
    #[inline]
    pub(crate) fn push_at<'a>(
        &self,
        field: impl Fn(usize) -> &'a str,
        time: Option<Stamp>,
        line: u64,
        scratch: &mut String,
        batch: &mut Batch,
    ) -> Result<(), Problem> {
        let filled = |column: usize| match field(column) {
            "" => Err(self.empty(column)),
            value => Ok(value),
        };
        let case = self.case.map(filled).transpose()?;
        let time = match (self.date, self.time) {
            _ if let Some(time) = time => time,
            (_, None) => Stamp::ABSENT,
            (None, Some(time)) => batch.stamp(field(time))?,
            (Some(date), Some(time)) => batch.stamp(&format!("{} {}", field(date), field(time)))?,
        };
        scratch.clear();
        for &column in &self.propositions {
            let value = truth(field(column)).ok_or_else(|| self.untrue(column, field(column)))?;
            scratch.push(if value { '1' } else { '0' });
        }
        for (index, &column) in self.event.iter().enumerate() {
            if index == 0 {
                scratch.push_str(filled(column)?);
            } else {
                scratch.extend(["+", field(column)]);
            }
        }
        if self.messages {
            crate::templates::mask(&[field(self.event[0])], case, scratch);
        } else if let Some(transition) =
            self.lifecycle.map(&field).filter(|value| !value.is_empty())
        {
            scratch.push(TRANSITION);
            scratch.push_str(transition);
        }
        batch.push(case, scratch, time, line)
    }

    #[cold]
    fn empty(&self, column: usize) -> Problem {
        Problem::malformed(format!("`{}` has no value", self.names[column]))
    }

    #[cold]
    fn untrue(&self, column: usize, value: &str) -> Problem {
        let (name, value) = (&self.names[column], excerpt(value));
        Problem::malformed(format!("`{name}` must be 0, 1, true or false, not `{value}`"))
    }
}

#[inline]
fn truth(value: &str) -> Option<bool> {
    match value {
        "1" | "1.0" | "1,0" => Some(true),
        "0" | "0.0" | "0,0" => Some(false),
        _ if value.eq_ignore_ascii_case("true") => Some(true),
        _ if value.eq_ignore_ascii_case("false") => Some(false),
        _ => None,
    }
}
