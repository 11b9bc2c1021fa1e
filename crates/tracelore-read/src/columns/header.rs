//! Finding columns by their names.

use itertools::Itertools;

use crate::error::excerpt;
use crate::options::NONE;
use crate::{Problem, ReadOptions};

/// The usual names of a column, best first. Two that match one entry are ambiguous.
pub(super) struct Role {
    option: &'static str,
    usual: &'static [&'static str],
}

pub(super) const CASE: Role = Role {
    option: "case",
    usual: &[
        "filecase",
        "caseconceptname",
        "caseid casekey caseidentifier casenumber caseno casename case",
        "traceid trace contexttraceid",
        "processinstanceid instanceid runid run sessionid session blockid requestid \
         correlationid transactionid",
        "fallid fallnr fallnummer vorgangsid vorgangsnr vorgangsnummer idcas idducas caso idcaso \
         casoid iddelcaso iddocaso zaakid zaaknummer",
        "ticket ticketid ticketno ticketnr ticketnumber ticketnummer incident incidentid \
         incidentnumber claimid claimnumber",
    ],
};
pub(super) const EVENT: Role = Role {
    option: "event",
    usual: &[
        "conceptname",
        "activity activityname activityen event eventname",
        "eventtype activitytype eventaction",
        "eventtemplate",
        "action operation operationname spanname syscall canid arbitrationid task taskname",
        "aktivität aktivitaet ereignis activité activite événement actividad atividade attività \
         evento activiteit",
        "name",
        "eventid activityid",
        MESSAGE,
    ],
};
pub(super) const MESSAGE: &str = "message msg body";
pub(super) const TIME: Role = Role {
    option: "time",
    usual: &[
        "timetimestamp",
        "timestamp eventtime eventtimestamp datetime",
        "time",
        "completetimestamp completetime",
        "starttimestamp starttime starttimeunixnano timeunixnano",
        "endtimestamp endtime",
        "ts t createdat timestampms timestampus timestampns timems timeus timens times timeutc \
         timestamputc",
        "zeitstempel zeitpunkt uhrzeit zeit horodatage heure hora ora tijdstip tijd",
        "eventdate",
        "date",
    ],
};
pub(super) const LIFECYCLE: Role =
    Role { option: "lifecycle", usual: &["lifecycletransition", "lifecycle transition"] };
/// Columns of a Boolean table that number its rows.
pub(super) const COUNTERS: &str = "step cycle tick index position unnamed0";
/// Words in the name of a column that holds the starts of activities.
pub(super) const STARTS: [&str; 7] =
    ["start", "begin", "anfang", "début", "inicio", "início", "inizio"];

/// A header without letter case, spaces and punctuation.
pub(super) fn plain(name: &str) -> String {
    name.chars().filter(|c| c.is_alphanumeric()).flat_map(char::to_lowercase).collect()
}

pub(super) fn is_among(names: &str, name: &str) -> bool {
    names.split(' ').contains(&name)
}

pub(super) struct Header<'a> {
    pub names: Vec<&'a str>,
    pub plain: Vec<String>,
}

impl<'a> Header<'a> {
    pub fn new(names: &'a [impl AsRef<str>]) -> Self {
        let names: Vec<&str> = names.iter().map(|name| name.as_ref().trim()).collect();
        Self { plain: names.iter().map(|name| plain(name)).collect(), names }
    }

    pub fn problem(&self, role: &Role, what: String) -> Problem {
        let columns = self.names.iter().filter(|name| !name.is_empty()).take(60);
        Problem::Column {
            what,
            role: role.option,
            columns: columns.map(|name| excerpt(name)).collect(),
        }
    }

    pub fn only(&self, role: &Role, found: Vec<usize>) -> Result<Option<usize>, Problem> {
        let [first, second, ..] = found[..] else { return Ok(found.first().copied()) };
        let (first, second) = (self.names[first], self.names[second]);
        Err(self
            .problem(role, format!("both `{first}` and `{second}` could be the {}", role.option)))
    }

    pub fn named(&self, role: &Role, name: &str) -> Result<Option<usize>, Problem> {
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

    pub fn usual(&self, role: &Role, taken: &[usize]) -> Result<Option<usize>, Problem> {
        let matches = |names: &&str| -> Vec<usize> {
            let found = self.plain.iter().positions(|name| is_among(names, name));
            found.filter(|column| !taken.contains(column)).collect()
        };
        let best = role.usual.iter().map(matches).find(|found| !found.is_empty());
        self.only(role, best.unwrap_or_default())
    }

    /// The column that the user named, or else that of the earlier log, or else the usual one.
    pub fn choose(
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

    pub fn events(&self, options: &ReadOptions, taken: &[usize]) -> Result<Vec<usize>, Problem> {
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
