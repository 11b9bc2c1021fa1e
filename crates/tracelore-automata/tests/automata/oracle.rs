//! Our automata against Spot's.

use std::collections::HashSet;
use std::process::Command;

use itertools::Itertools;
use tracelore_automata::{Finite, Notation, Parity, Steps};
use tracelore_log::Semantics;
use tracelore_logic::Formula;

use crate::hoa::Hoa;
use crate::{parse, random_formulas};

/// Runs a program in a folder that holds the files.
fn run(program: &str, args: &[&str], files: &[(&str, &str)]) -> String {
    let folder = tempfile::tempdir().unwrap();
    for (name, text) in files {
        std::fs::write(folder.path().join(name), text).unwrap();
    }
    let output = Command::new(program).args(args).current_dir(&folder).output();
    let output = output.unwrap_or_else(|error| panic!("{program} must be on PATH: {error}"));
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

fn lines(formulas: impl IntoIterator<Item = String>) -> String {
    formulas.into_iter().map(|formula| formula + "\n").collect()
}

/// Has Spot show that each automaton and its formula have no word in which they differ.
fn assert_equivalent(formulas: &[Formula]) {
    const SCRIPT: &str = "
import spot
for line, automaton in zip(open('formulas'), spot.automata('automata'), strict=True):
    formula = spot.formula(line.strip())
    assert automaton.is_deterministic() and automaton.acc().is_parity()[0], line
    if automaton.intersects(spot.translate(spot.formula.Not(formula), 'low', 'any')) \\
            or spot.dualize(automaton).intersects(spot.translate(formula, 'low', 'any')):
        print(line)
";
    let translate = |(place, formula): (usize, &Formula)| {
        let automaton = Parity::new(formula, Steps::Signals)
            .unwrap_or_else(|error| panic!("{formula}: {error}"));
        automaton.write(Notation::Hoa, &formula.to_string(), place % 2 == 0).unwrap()
    };
    let automata: String = formulas.iter().enumerate().map(translate).collect();
    let formulas = lines(formulas.iter().map(Formula::to_string));
    // The interpreter that has Spot's bindings is the one beside its tools.
    let path = std::env::var_os("PATH").unwrap();
    let tools = std::env::split_paths(&path)
        .find(|folder| folder.join("ltl2tgba").exists())
        .expect("Spot must be on PATH");
    let files = [("formulas", &*formulas), ("automata", &*automata)];
    assert_eq!(run(tools.join("python3").to_str().unwrap(), &["-c", SCRIPT], &files), "");
}

fn patterns() -> Vec<Formula> {
    let collections =
        ["dac", "eh", "hkrss", "lily", "p", "sb", "sejk"].map(|name| format!("--{name}-patterns"));
    run("genltl", &collections.iter().map(String::as_str).collect_vec(), &[])
        .lines()
        .map(parse)
        .collect()
}

#[test]
fn oracle_random_formulas_and_their_parity_automata_are_equivalent() {
    assert_equivalent(&random_formulas("a,b,c", 20, 3_000, 11));
    assert_equivalent(&random_formulas("a,b,c,d,e", 30, 200, 12));
}

#[test]
fn oracle_patterns_and_their_parity_automata_are_equivalent() {
    let patterns = patterns();
    assert!(patterns.len() > 190);
    assert_equivalent(&patterns);
    assert_equivalent(&patterns.into_iter().map(|pattern| !pattern).collect_vec());
}

#[test]
fn oracle_guards_with_aliases_are_read() {
    let pairs = (0..8).map(|pair| format!("(a{pair} -> b{pair})")).join(" & ");
    assert_equivalent(&[parse(&format!("G({pairs})")), parse(&format!("GF({pairs})"))]);
}

#[test]
fn oracle_finite_automata_accept_what_those_of_ltlf2dfa_do() {
    let small = patterns().into_iter().filter(|pattern| pattern.atoms().len() <= 6);
    let formulas = random_formulas("a,b,c", 20, 2_000, 13).into_iter().chain(small).collect_vec();
    let file = lines(formulas.iter().map(|formula| format!("{formula:#}")));
    let theirs = run("ltlf2dfa", &["-Ht", "-F", "formulas"], &[("formulas", &file)]);
    let write = |formula| {
        Finite::new(formula, Semantics::Complete, Steps::Signals)?.write(Notation::Hoa, "")
    };
    let ours: String = formulas.iter().map(|formula| write(formula).unwrap()).collect();
    assert_eq!(
        run("autfilt", &["--is-deterministic", "--count", "ours"], &[("ours", &ours)]).trim(),
        formulas.len().to_string()
    );

    let automata = Hoa::all(&ours).into_iter().zip_eq(Hoa::all(&theirs));
    for (formula, (ours, theirs)) in formulas.iter().zip_eq(automata) {
        let (mut pending, mut seen) =
            (vec![(Some(ours.start), Some(theirs.start))], HashSet::new());
        while let Some(pair) = pending.pop() {
            for letter in formula.atoms().iter().powerset() {
                // Ours accept by the state that they reach, Spot's by the last transition.
                let (our_step, their_step) =
                    (ours.step(pair.0, &letter), theirs.step(pair.1, &letter));
                let accepted = our_step.is_some_and(|(state, _)| ours.accepting[state]);
                assert_eq!(accepted, their_step.is_some_and(|(_, marked)| marked), "{formula}");
                let next = (our_step.map(|step| step.0), their_step.map(|step| step.0));
                pending.extend(seen.insert(next).then_some(next));
            }
        }
    }
}

#[test]
fn oracle_odd_names_stay_text() {
    let formula = parse(r#""a \"b\" \\N &amp; <c>" U "[d]""#);
    let automaton = Parity::new(&formula, Steps::Signals).unwrap();
    let [hoa, dot] = [Notation::Hoa, Notation::Dot]
        .map(|notation| automaton.write(notation, &formula.to_string(), false).unwrap());
    assert_eq!(
        run("autfilt", &["--stats=%M", "hoa"], &[("hoa", &hoa)]).trim(),
        formula.to_string()
    );
    assert!(run("dot", &["-Tsvg", "dot"], &[("dot", &dot)]).contains(r"\\N &amp;amp; &lt;c&gt;"));
}
