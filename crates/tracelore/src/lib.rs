//! Learns the rules that a system's traces follow, checks new traces, and predicts what comes next.
//!
//! [`read()`] turns files into a [`Log`]. A [`Model`] is learned from one log and used on others;
//! [`check()`], [`mine`], [`patterns()`] and [`rank()`] need no model. The modules hold the parts
//! that these jobs are made of.
//!
//! # Learn, check and predict
//!
//! ```
//! use tracelore::{Log, Model};
//!
//! let run = |reads: usize| [vec!["open"], vec!["read"; 1 + reads % 4], vec!["close"]].concat();
//! let model = Model::learn(&Log::from_names((0..200).map(run)), Default::default())?;
//! assert!(model.rules.iter().any(|rule| rule.text == r#"Every trace starts with "open"."#));
//!
//! let report = model.check(&Log::from_names([vec!["open", "read", "close"], vec!["open", "read"]]))?;
//! assert_eq!((report.summary.flagged_traces, &*report.findings[0].case), (1, "2"));
//!
//! let started = Log::from_names([["open"]]);
//! let prediction = model.predict(&started, Default::default())?.iter().next().unwrap();
//! assert_eq!(prediction.next[0].next.event, Some("read"));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! # Files
//!
//! A model remembers how its log was read, so that new logs are read the same way.
//!
//! ```
//! use tracelore::{Model, read};
//!
//! # let folder = tempfile::tempdir()?;
//! # let [good, new, saved] = ["good.csv", "new.csv", "model.json"].map(|name| folder.path().join(name));
//! # std::fs::write(&good, (0..50).fold("case,event\n".to_owned(), |rows, n| rows + &format!("{n},pay\n{n},ship\n")))?;
//! # std::fs::write(&new, "case,event\n7,ship\n")?;
//! Model::learn_from(&read(&[good], &Default::default())?, Default::default())?.save(&saved)?;
//!
//! let model = Model::load(&saved)?;
//! let report = model.check(&read(&[new], &model.reading)?.log)?;
//! assert_eq!((report.findings[0].line, &*report.findings[0].expected), (2, r#""pay" first"#));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! # Without a model
//!
//! ```
//! use tracelore::{Log, Query, RankOptions, check, mine, patterns, rank};
//!
//! let runs = ["abcb", "bcab", "cabb", "abab", "bcbc", "cabc"].repeat(5);
//! let log = Log::from_names(runs.iter().map(|run| run.matches(char::is_alphabetic)));
//!
//! assert_eq!(check(&log, &["G(c -> F b)"])?.summary.flagged_traces, 10);
//!
//! let instances = mine(&log, &Query::parse("G(x -> X y)", &[], log.schema())?, Default::default())?;
//! assert_eq!(instances[0].formula.to_string(), "G(a -> X b)");
//!
//! let found = patterns(&log, &Default::default())?;
//! assert!(found.patterns.iter().any(|pattern| pattern.events.windows(2).any(|pair| pair == ["a", "b"])));
//!
//! let ranking = rank(&log, None, &RankOptions { max_size: Some(5), ..Default::default() })?;
//! assert_eq!(ranking.formulas[0].formula.to_string(), "G(a -> X b)");
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

#[cfg(feature = "cli")]
pub mod cli;
mod patterns;

pub use patterns::{PatternError, PatternOptions, Patterns, patterns};
pub use tracelore_log::Log;
pub use tracelore_model::{CheckOptions, LearnOptions, Model, PredictOptions};
pub use tracelore_monitor::{Finding, Report, check};
pub use tracelore_rank::{Options as RankOptions, rank};
pub use tracelore_read::{ReadOptions, read};
pub use tracelore_rules::{MineOptions, Query, Rule, mine};
pub use {
    tracelore_automata as automata, tracelore_log as log, tracelore_logic as logic,
    tracelore_model as model, tracelore_monitor as monitor, tracelore_rank as rank,
    tracelore_read as read, tracelore_report as report, tracelore_rules as rules,
    tracelore_timing as timing,
};
