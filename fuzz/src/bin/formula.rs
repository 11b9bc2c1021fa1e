#![no_main]

use tracelore::logic::Formula;
use tracelore::rules::Query;
use tracelore::timing::BehaviourTemplate;
use tracelore_fuzz::LOG;

libfuzzer_sys::fuzz_target!(|text: &str| {
    match text.parse::<Formula>() {
        Ok(formula) => {
            let printed = formula.to_string();
            assert_eq!(printed.parse::<Formula>().unwrap().to_string(), printed);
            formula.english();
        }
        Err(error) => _ = error.to_string(),
    }
    _ = BehaviourTemplate::parse(text, LOG.alphabet()).map_err(|error| error.to_string());
    _ = Query::parse(text, &["a".into()], LOG.schema()).map_err(|error| error.to_string());
});
