//! Which signals of a design are sampled, and what they are called.

use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};
use tracelore_log::text::{did_you_mean, listed};
use wildmatch::WildMatch;

use super::{changed, watched};
use crate::{Problem, ReadOptions, limits};

/// Wider vectors are compared with numbers only if they are named without a wildcard.
const SMALL_VECTOR: u32 = 4;

/// One name of a signal.
pub(super) struct Variable {
    /// Its scopes and its name, joined by dots.
    path: String,
    width: u32,
    /// The indices of its first and last bit.
    range: (i64, i64),
    /// Shared by aliases.
    code: usize,
}

impl Variable {
    /// The name may end with a range, as in `state [2:0]`.
    pub fn new(scopes: &[String], name: &str, width: u32, code: usize) -> Self {
        let split = || {
            let (name, range) = name.trim_end().strip_suffix(']')?.rsplit_once('[')?;
            let (first, last) = range.split_once(':')?;
            Some((name, (first.parse::<i32>().ok()?.into(), last.parse::<i32>().ok()?.into())))
        };
        let (name, range) = split().unwrap_or((name, (i64::from(width) - 1, 0)));
        let path = scopes.iter().chain([&name.replace(' ', "")]).join(".");
        Self { path, width, range, code }
    }

    /// Its name, with more and more of its scopes.
    fn suffixes(&self) -> impl Iterator<Item = &str> {
        self.path.rmatch_indices('.').map(|(dot, _)| &self.path[dot + 1..]).chain([&self.path[..]])
    }

    fn leaf(&self) -> &str {
        self.suffixes().next().unwrap_or_default()
    }

    fn depth(&self) -> usize {
        self.suffixes().count()
    }

    /// Each bit's place in the value, with its index as `[3]`.
    fn bits(&self) -> impl Iterator<Item = (u32, String)> {
        let (first, last) = self.range;
        let index = move |bit: u32| last + i64::from(bit) * if first < last { -1 } else { 1 };
        (0..self.width.min(64)).map(move |bit| (bit, format!("[{}]", index(bit))))
    }
}

/// A one-bit signal at a level.
#[derive(Clone, Copy)]
pub(super) struct Level {
    pub slot: usize,
    pub high: bool,
}

pub(super) struct Probe {
    pub name: String,
    pub slot: usize,
    /// The place of a bit, or the width of a vector.
    pub size: u32,
}

pub(super) struct Choice {
    /// The slot of each signal that is needed, by its code.
    pub codes: FxHashMap<usize, usize>,
    pub clock: Level,
    pub reset: Option<Level>,
    pub bits: Vec<Probe>,
    pub vectors: Vec<Probe>,
    /// The vectors of which a step says whether they changed.
    pub watched: Vec<Probe>,
    /// The name of a clock that the user did not give.
    pub found_clock: Option<String>,
    pub notes: Vec<String>,
}

/// What is sampled of a signal.
#[derive(Clone, PartialEq, Eq, Hash)]
enum Aspect {
    Value,
    /// One bit's place, and its index as `[3]`.
    Bit(u32, String),
    Change,
}

type Pick<'a> = (&'a Variable, Aspect);

impl Choice {
    pub fn new(variables: &[Variable], options: &ReadOptions) -> Result<Self, Problem> {
        let variables: Vec<&Variable> =
            variables.iter().sorted_by_key(|variable| variable.depth()).collect();
        let (mut codes, mut notes) = (FxHashMap::default(), Vec::new());
        let mut slot = |variable: &Variable| {
            let next = codes.len();
            *codes.entry(variable.code).or_insert(next)
        };
        let (clock, rising) = match &options.clock {
            Some(name) => (find(&variables, name)?, !name.starts_with('!')),
            None => (only_clock(&variables, &mut notes)?, true),
        };
        let reset = options
            .reset
            .as_ref()
            .map(|name| Ok::<_, Problem>((find(&variables, name)?, is_active_high(name))));
        let reset = reset.transpose()?;
        if let (None, Some(likely)) = (reset, called(&variables, is_reset_word).first()) {
            notes.push(format!(
                "edges during reset are sampled too; --reset {} skips them",
                likely.leaf()
            ));
        }
        let mut picks = pick(&variables, &options.signals, &mut notes)?;
        picks.retain(|(signal, _)| {
            signal.code != clock.code && reset.is_none_or(|(reset, _)| signal.code != reset.code)
        });
        if picks.is_empty() {
            return Err(Problem::Options(
                "there is no signal to sample; choose some with --signals".into(),
            ));
        }
        let (mut bits, mut vectors, mut watched) = (Vec::new(), Vec::new(), Vec::new());
        let names = names(picks.iter().map(|&(signal, _)| signal));
        for (signal, aspect) in picks {
            let (name, slot) = (names[&signal.path[..]].to_owned(), slot(signal));
            match aspect {
                Aspect::Bit(bit, index) => {
                    bits.push(Probe { name: name + &index, slot, size: bit })
                }
                Aspect::Value if signal.width == 1 => bits.push(Probe { name, slot, size: 0 }),
                Aspect::Value => vectors.push(Probe { name, slot, size: signal.width }),
                Aspect::Change => watched.push(Probe { name, slot, size: signal.width }),
            }
        }
        let found_clock = options.clock.is_none().then(|| clock.leaf().to_owned());
        let clock = Level { slot: slot(clock), high: rising };
        let reset = reset.map(|(reset, high)| Level { slot: slot(reset), high });
        Ok(Self { codes, clock, reset, bits, vectors, watched, found_clock, notes })
    }
}

/// A reset as the user named it, with `!` before it if it is active low.
pub(crate) fn with_polarity(reset: &str) -> String {
    format!("{}{}", if is_active_high(reset) { "" } else { "!" }, reset.trim_start_matches('!'))
}

fn is_active_high(reset: &str) -> bool {
    let name = reset.to_lowercase();
    let low = ["_n", "_ni", "_b", "_l", "rstn", "resetn", "nrst", "nreset"];
    !name.starts_with('!') && !low.iter().any(|ending| name.ends_with(ending))
}

/// `rst`, `resetn`, and a bus's `presetn` or `arst`.
fn is_reset_word(word: &str) -> bool {
    let word = word.trim_end_matches('n');
    ["reset", "rst"].iter().any(|end| word.strip_suffix(end).is_some_and(|bus| bus.len() <= 1))
}

/// The one-bit signals with such a word in their names, without those that enable or choose one
/// and those that repeat a name from higher up.
fn called<'a>(variables: &[&'a Variable], is_such: impl Fn(&str) -> bool) -> Vec<&'a Variable> {
    let has_word = |name: String| {
        let is_control = |word| ["en", "enable", "ena", "gate", "sel", "req"].contains(&word);
        name.split('_').any(&is_such) && !name.split('_').any(is_control)
    };
    let found = variables
        .iter()
        .filter(|signal| signal.width == 1 && has_word(signal.leaf().to_lowercase()));
    let mut depths = FxHashMap::default();
    let is_highest = |signal: &&&'a Variable| {
        *depths.entry(signal.leaf()).or_insert(signal.depth()) == signal.depth()
    };
    found.unique_by(|signal| signal.code).filter(is_highest).copied().collect()
}

fn only_clock<'a>(
    variables: &[&'a Variable],
    notes: &mut Vec<String>,
) -> Result<&'a Variable, Problem> {
    // Beside a plain `clk`, a name such as `sclk` is an output.
    let mut clocks = called(variables, |word| matches!(word, "clk" | "clock"));
    if clocks.is_empty() {
        clocks = called(variables, |word| word.contains("clk") || word.ends_with("clock"));
    }
    match clocks[..] {
        [only] => {
            notes.push(format!(
                "sampling at the rising edges of {}; --clock chooses another",
                only.path
            ));
            Ok(only)
        }
        [] => Err(Problem::Options("name the signal to sample on with --clock".into())),
        ref several => {
            let paths = listed(several.iter().take(8).map(|signal| &signal.path), "or");
            Err(Problem::Options(format!(
                "name the signal to sample on with --clock, such as {paths}"
            )))
        }
    }
}

/// The one-bit signal of this name that is highest in the design.
fn find<'a>(variables: &[&'a Variable], name: &str) -> Result<&'a Variable, Problem> {
    let name = name.trim_start_matches('!');
    let found = variables.iter().filter(|signal| signal.suffixes().contains(&name));
    match found.unique_by(|signal| signal.code).collect_vec()[..] {
        [] => Err(unknown(variables, name)),
        [a, b, ..] if a.depth() == b.depth() => Err(Problem::Options(format!(
            "`{name}` could be {} or {}; give its path",
            a.path, b.path
        ))),
        [wide, ..] if wide.width != 1 => {
            Err(Problem::Options(format!("`{name}` has more than one bit")))
        }
        [signal, ..] => Ok(signal),
    }
}

fn unknown(variables: &[&Variable], name: &str) -> Problem {
    let hint = did_you_mean(name, variables.iter().map(|signal| signal.leaf()));
    Problem::Options(format!("no signal matches `{name}`{hint}"))
}

fn pick<'a>(
    variables: &[&'a Variable],
    globs: &[String],
    notes: &mut Vec<String>,
) -> Result<Vec<Pick<'a>>, Problem> {
    let (everything, mut picks, mut passed) = (["*".to_owned()], Vec::new(), Vec::new());
    let globs = if globs.is_empty() { &everything } else { globs };
    for given in globs {
        let (glob, is_watched) = (watched(given).unwrap_or(given), watched(given).is_some());
        let (matcher, before) = (WildMatch::new(glob), picks.len() + passed.len());
        for &signal in variables {
            let matches = |index: &str| {
                signal.suffixes().any(|name| matcher.matches(&format!("{name}{index}")))
            };
            let is_wide = signal.width > SMALL_VECTOR;
            if is_watched {
                picks.extend((is_wide && matches("")).then_some((signal, Aspect::Change)));
            } else if is_wide && glob.contains(['*', '?']) && matches("") {
                passed.push(signal);
            } else if matches("") {
                picks.extend((signal.width <= 64).then_some((signal, Aspect::Value)));
                picks.extend(is_wide.then_some((signal, Aspect::Change)));
            } else if glob.ends_with(']') {
                let bits = signal.bits().filter(|(_, index)| matches(index));
                picks.extend(bits.map(|(bit, index)| (signal, Aspect::Bit(bit, index))));
            }
        }
        if picks.len() + passed.len() == before {
            return Err(unknown(variables, given));
        }
    }
    let picked: FxHashSet<usize> = picks.iter().map(|(signal, _)| signal.code).collect();
    if let Some(wide) = passed.iter().find(|signal| !picked.contains(&signal.code)) {
        notes.push(format!(
            "left out vectors of more than {SMALL_VECTOR} bits; --signals '{},{}' adds whether one changes",
            globs.join(","),
            changed(wide.leaf())
        ));
    }
    let picks = picks.into_iter().unique_by(|(signal, aspect)| (signal.code, aspect.clone()));
    let picks = picks.unique_by(|(signal, aspect)| (&signal.path, aspect.clone())).collect_vec();
    Problem::check_limit(picks.len(), limits::COLUMNS, "signals")?;
    Ok(picks)
}

/// For each path, its shortest ending that no other signal as high in the design shares.
fn names<'a>(signals: impl Iterator<Item = &'a Variable>) -> FxHashMap<&'a str, &'a str> {
    let signals: Vec<_> = signals.unique_by(|signal| &signal.path).collect();
    let claims =
        signals.iter().flat_map(|signal| signal.suffixes().map(|name| (name, signal.depth())));
    let claims = claims.into_group_map();
    let name = |signal: &'a Variable| {
        let own = signal.depth();
        let is_own =
            |name: &&str| claims[name].iter().filter(|&&depth| depth <= own).nth(1).is_none();
        signal.suffixes().find(is_own).unwrap_or(&signal.path)
    };
    signals.iter().map(|&signal| (&signal.path[..], name(signal))).collect()
}
