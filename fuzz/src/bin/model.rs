#![no_main]

use tracelore::model::Model;

libfuzzer_sys::fuzz_target!(|json: &[u8]| {
    let Ok(model) = Model::from_json(json, "model") else { return };
    Model::from_json(model.to_json().as_bytes(), "saved").unwrap();
    model.headline();
    for rule in &model.rules {
        _ = (model.evidence(rule), model.delay(rule), Model::worth(rule));
    }
});
