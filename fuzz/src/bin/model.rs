//! Random bytes seldom get past the JSON parser, so the input is also read as a list of edits to a
//! real model: two bytes choose a value, and one says what becomes of it.
#![no_main]

use std::sync::LazyLock;

use serde_json::{Value, json};
use tracelore::model::{Export, LearnOptions, Model};
use tracelore::monitor::Checker;
use tracelore::read::ReadOptions;
use tracelore_fuzz::{LOG, read};

/// A model, and a pointer to each of its values.
static MODEL: LazyLock<(Value, Vec<String>)> = LazyLock::new(|| {
    let mut table = "case,event,time\n".to_owned();
    for case in 0..60 {
        for (step, event) in ["a", "b", ["c", "d"][case % 2], "b"].iter().enumerate() {
            table += &format!("{case},{event},10:{case:02}:{:02}\n", 10 * step + case % 3);
        }
    }
    let input = read(table.as_bytes(), &ReadOptions::default()).unwrap();
    let model = Model::learn_from(&input, LearnOptions::default()).unwrap();
    let (value, mut pointers) = (serde_json::from_str(&model.to_json()).unwrap(), Vec::new());
    collect(&value, String::new(), &mut pointers);
    (value, pointers)
});

fn collect(value: &Value, pointer: String, pointers: &mut Vec<String>) {
    for (index, item) in value.as_array().into_iter().flatten().enumerate() {
        collect(item, format!("{pointer}/{index}"), pointers);
    }
    for (key, item) in value.as_object().into_iter().flatten() {
        collect(item, format!("{pointer}/{key}"), pointers);
    }
    pointers.push(pointer);
}

fn edit(value: &mut Value, how: usize) {
    let choices = match &*value {
        Value::Number(_) => {
            json!([0, 1, 2, 7, 255, -1, 0.5, 1e308, u32::MAX, i64::MIN, u64::MAX, null])
        }
        Value::String(_) => {
            json!(["", "a", "b", "unknown", "G a", "a U b", "lasso", "existential", null])
        }
        Value::Bool(truth) => json!([!truth]),
        Value::Array(items) if !items.is_empty() => {
            let reversed: Vec<_> = items.iter().rev().collect();
            let twice = [&items[..], &items[..]].concat();
            json!([[], items[1..], items[..1], twice, reversed, null])
        }
        _ => json!([null, 0, "a", {}, [0]]),
    };
    *value = choices[how % choices.as_array().map_or(1, Vec::len)].clone();
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    _ = Model::from_json(bytes, "model");
    let (mut value, pointers) = (MODEL.0.clone(), &MODEL.1);
    for &[high, low, how] in bytes.as_chunks().0.iter().take(4) {
        let pointer = &pointers[usize::from(u16::from_be_bytes([high, low])) % pointers.len()];
        if let Some(part) = value.pointer_mut(pointer) {
            edit(part, how.into());
            if std::env::var_os("SHOW_EDITS").is_some() {
                eprintln!("{pointer} = {part}");
            }
        }
    }
    let Ok(model) = Model::from_json(value.to_string().as_bytes(), "model") else { return };
    _ = (model.to_json(), model.headline(), model.summary());
    for rule in &model.rules {
        _ = (model.evidence(rule), model.delay(rule), Model::worth(rule));
    }
    for format in [Export::Ltl, Export::Decl, Export::Dot, Export::TrieDot, Export::RulesDot] {
        model.export(format);
    }
    _ = Checker::calibrated(&model.checks, LOG.schema()).map(|checker| checker.check(&LOG));
    let forecaster = model.timing.predictor.for_schema(LOG.schema());
    LOG.traces().for_each(|trace| forecaster.after_each(trace).for_each(drop));
});
