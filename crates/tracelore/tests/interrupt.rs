//! Jobs end at a checkpoint once their threads hear an interrupt.

use std::panic::{AssertUnwindSafe, catch_unwind};

use tracelore::{Log, Model, log::interrupt::Interrupt};

#[test]
fn an_interrupt_ends_each_job_and_spares_other_threads() {
    let log = Log::from_names(vec![["open", "read", "close"]; 50]);
    let model = Model::learn(&log, Default::default()).unwrap();
    let file = concat!(env!("CARGO_MANIFEST_DIR"), "/../../examples/faulty.csv");
    let jobs: [&(dyn Fn() + Sync); 4] = [
        &|| drop(tracelore::read(&[file.into()], &Default::default()).unwrap()),
        &|| drop(Model::learn(&log, Default::default()).unwrap()),
        &|| drop(model.check(&log).unwrap()),
        &|| model.predict(&log, Default::default()).unwrap().iter().for_each(drop),
    ];
    for job in jobs {
        let interrupt = Interrupt::default();
        let heard = interrupt.clone();
        let pool = rayon::ThreadPoolBuilder::new().start_handler(move |_| heard.listen());
        let pool = pool.build().unwrap();
        pool.install(job);
        interrupt.raise();
        assert!(catch_unwind(AssertUnwindSafe(|| pool.install(job))).is_err());
        job();
    }
}
