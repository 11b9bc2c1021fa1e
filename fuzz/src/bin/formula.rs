#![no_main]

use tracelore::log::Alphabet;
use tracelore::logic::Formula;
use tracelore::rules::Template;
use tracelore::timing::BehaviourTemplate;

libfuzzer_sys::fuzz_target!(|text: &str| {
    match text.parse::<Formula>() {
        Ok(formula) => {
            let printed = formula.to_string();
            assert_eq!(printed.parse::<Formula>().unwrap().to_string(), printed);
            formula.english();
        }
        Err(error) => _ = error.to_string(),
    }
    let alphabet = Alphabet::of_events(vec!["a".into(), "open".into()]);
    _ = BehaviourTemplate::parse(text, &alphabet).map_err(|error| error.to_string());
    _ = Template::named(text).map_err(|error| error.to_string());
});
