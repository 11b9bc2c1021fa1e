//! Verilator runs our assertions, and faults the same traces as the evaluator.

use std::{collections::BTreeSet, fs, process::Command};

use itertools::Itertools;
use tracelore_logic::{Formula, Sva};

const RULES: [&str; 14] = [
    "G(a -> b)",
    "G!(a & b)",
    "G(a <-> !b)",
    "G((a & !b) -> X a)",
    "G((a & X b) -> X!a)",
    "G(X a -> (a | b))",
    "G(a <-> X b)",
    "G(a -> (X b | XX!a))",
    "G(a -> X(b | X(b | X b)))",
    r#"G(a -> X!"$changed(both)")"#,
    r#"G("both == 1" -> X!"both == 2")"#,
    "G(a -> (a W b))",
    "G(b -> X(!b W a))",
    "a -> X b",
];
/// Every trace of this many steps is run, with its last step held for as many again.
const LENGTH: usize = 4;

/// Bit 0 is `a`, and bit 1 is `b`.
fn both(trace: usize, step: usize) -> usize {
    trace >> (2 * step.min(LENGTH - 1)) & 3
}

fn holds(rule: &Formula, trace: usize) -> bool {
    rule.holds(LENGTH + 1, Some(LENGTH), |step, atom| match &*rule.atoms()[atom] {
        "a" => both(trace, step) & 1 == 1,
        "b" => both(trace, step) >= 2,
        "$changed(both)" => both(trace, step) != both(trace, step.saturating_sub(1)),
        comparison => comparison == format!("both == {}", both(trace, step)),
    })
}

#[test]
fn oracle_verilator_faults_the_same_traces() {
    let rules: [Formula; _] = RULES.map(|rule| rule.parse().unwrap());
    let sva = Sva { clock: "clk", reset: Some("!rst_n"), is_prefix: true };
    let assertion = |(index, rule)| {
        let statement = sva.assertion(&format!("R{index}"), rule).unwrap();
        statement.replace(");", &format!(r#") else $display("broken {index} %0d", trace);"#))
    };
    let (traces, assertions) =
        (1 << (2 * LENGTH), rules.iter().enumerate().map(assertion).join("\n"));
    let bench = format!(
        "module bench;
          logic clk = 0, rst_n = 0; logic [1:0] both = 0; int trace;
          wire a = both[0], b = both[1];
          {assertions}
          task tick; #1 clk = 1; #1 clk = 0; endtask
          initial begin
            for (trace = 0; trace < {traces}; trace++) begin
              rst_n = 0; repeat ({LENGTH}) tick(); rst_n = 1;
              for (int step = 0; step < 2 * {LENGTH}; step++) begin
                if (step < {LENGTH}) both = 2'(trace >> 2 * step);
                tick();
              end
            end
            $finish;
          end
        endmodule\n"
    );
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("bench.sv"), bench).unwrap();
    let script = "verilator --binary --assert -Wno-fatal -j 0 bench.sv >&2 && obj_dir/Vbench";
    let run = Command::new("sh").args(["-c", script]).current_dir(&folder).output().unwrap();
    assert!(run.status.success(), "{}", String::from_utf8_lossy(&run.stderr));

    let output = String::from_utf8(run.stdout).unwrap();
    for (index, rule) in rules.iter().enumerate() {
        let faulted = output
            .lines()
            .filter_map(|line| line.strip_prefix(&format!("broken {index} "))?.parse().ok());
        let expected: BTreeSet<usize> = (0..traces).filter(|&trace| !holds(rule, trace)).collect();
        assert!((1..traces).contains(&expected.len()), "{rule}");
        assert_eq!(faulted.collect::<BTreeSet<_>>(), expected, "{rule}");
    }
}
