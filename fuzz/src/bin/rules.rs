#![no_main]

use std::path::Path;

use tracelore::monitor::{Checker, UserRule};
use tracelore_fuzz::LOG;

libfuzzer_sys::fuzz_target!(|text: &str| {
    _ = UserRule::semantics_of_file(text);
    match UserRule::parse_file(Path::new("rules"), text, UserRule::looks_like_name) {
        // The automaton of a large formula takes long to refuse, which would starve the parsers.
        Ok(_) if text.len() > 80 => {}
        Ok(rules) => _ = Checker::of_rules(&rules, LOG.schema()).map(|checker| checker.check(&LOG)),
        Err(error) => _ = error.to_string(),
    }
});
