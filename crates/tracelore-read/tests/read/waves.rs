use std::process::Command;

use crate::*;

/// Data changes in the same moment as the clock, on either side of it in the file.
const DUMP: &str = r#"$timescale 10 ns $end
$scope module top $end
$var wire 1 ! clk $end
$var wire 1 " rst_n $end
$var wire 1 # valid $end
$var reg 2 $ state [1:0] $end
$var reg 8 % data [7:0] $end
$var real 64 r volts $end
$scope module inner $end
$var wire 1 ! clk $end
$var wire 1 # valid_in $end
$var wire 2 & state [1:0] $end
$upscope $end
$upscope $end
$enddefinitions $end
#0 $dumpvars 0! 0" x# bxx $ bxx & b0 % r1.5 r $end
#1 1! 1"
#2 0!
#3 1# b10 $ b10 & 1!
#4 0!
#5 1! z# b1 $ b1 & b10000001 %
#6 0!
#7 1! 0"
#8 0!
#9 1! 1" 1#
#10 0!
#11 1!
"#;

#[test]
fn steps_hold_the_values_from_before_each_edge_and_a_reset_starts_a_trace() {
    let input = try_read("a.vcd", DUMP, &options(r#"{"clock": "clk", "reset": "rst_n"}"#)).unwrap();
    assert_eq!(
        traces(&input.log),
        ["a.vcd: {} {valid, state == 2} {state == 1}", "a.vcd#2: {valid, state == 1}"]
    );
    assert_eq!(lines(&input.log), [19, 21, 23, 27]);
    assert_eq!(input.summary().duration, Some(80e-9));
    assert!(input.reading.notes[0].contains("--signals '*,$changed(data)'"));
    assert_eq!(input.options.reset.as_deref(), Some("!rst_n"));
    assert_eq!(traces_of("a.vcd", DUMP, &input.options), traces(&input.log));
}

#[test]
fn signals_are_chosen_by_glob_name_or_bit() {
    let read = |json| traces_of("a.vcd", DUMP, &options(json)).concat();
    assert_eq!(
        read(r#"{"clock": "!top.clk", "signals": ["val*"]}"#),
        "a.vcd: {} {valid} {} {} {valid}"
    );
    assert!(
        read(r#"{"signals": ["data"]}"#)
            .ends_with("{data == 0} {data == 129} {data == 129} {data == 129}")
    );
    assert!(read(r#"{"signals": ["data[*]"]}"#).ends_with("{data[0], data[7]}"));
    assert!(
        refusal("a.vcd", DUMP, &options(r#"{"clock": "clck"}"#)).contains("did you mean `clk`?")
    );
    assert!(
        refusal("a.vcd", DUMP, &options(r#"{"clock": "state"}"#)).contains("more than one bit")
    );
    assert_refused("a.vcd", DUMP.replace("clk", "tick"), "--clock");
    assert_refused("a.vcd", DUMP.replace("#8", "#2"), "line 24: time goes back");
    assert_refused("a.vcd", &DUMP[..100], "ends before $enddefinitions");
}

#[test]
fn the_only_clock_needs_no_option_and_is_remembered() {
    for name in ["clk", "pclk", "ACLK", "clk_i", "sys_clk", "coreclock"] {
        let dump = DUMP.replace("clk", name).replace("# valid $", "# clk_en $");
        assert_eq!(input("a.vcd", dump).options.clock.as_deref(), Some(name));
    }
    let two = DUMP.replace("clk", "pclk").replace("# valid $", "# hclk $");
    assert_refused("a.vcd", two, "such as top.pclk or top.hclk");
}

/// A dump in which `bus`, and an alias that is not marked as one, takes these values in turn.
fn bus(width: usize, values: &[String]) -> String {
    let declare = |code| format!("$var wire {width} {code} bus $end");
    let cycle = |(n, value)| format!("#{} 0! b{value} a b{value} b\n#{} 1!\n", 2 * n, 2 * n + 1);
    format!(
        "$scope module top $end $var wire 1 ! clk $end {} $scope module in $end {} $enddefinitions $end\n{}",
        declare("a"),
        declare("b"),
        values.iter().enumerate().map(cycle).collect::<String>()
    )
}

#[test]
fn a_wide_vector_says_when_it_changed() {
    let (high, full) = (format!("1{}", "0".repeat(70)), "x".repeat(80));
    let values = ["1", "001", "0", &high, &high, "x", &full, "z", "0z"].map(str::to_owned);
    let log = try_read("a.vcd", bus(80, &values), &options(r#"{"signals": ["$changed(*)"]}"#))
        .unwrap()
        .log;
    assert_eq!(log.alphabet().names(), ["$changed(bus)"]);
    let changes = log.letters().iter().map(|&letter| u8::from(log.alphabet().holds(letter, 0)));
    assert!(changes.eq([0, 0, 1, 1, 0, 1, 0, 1, 1]));

    let counting = |count: u32| bus(16, &(0..count).map(|n| format!("{n:b}")).collect::<Vec<_>>());
    let named = options(r#"{"signals": ["bus"]}"#);
    assert_eq!(try_read("a.vcd", counting(256), &named).unwrap().log.alphabet().names().len(), 256);
    let many = try_read("a.vcd", counting(400), &named).unwrap();
    assert_eq!(many.log.alphabet().names(), ["$changed(bus)"]);
    assert_eq!(traces_of("a.vcd", counting(2), &many.options), ["a.vcd: {} {$changed(bus)}"]);
}

#[test]
fn oracle_a_simulation_gives_what_its_own_flip_flops_saw_in_both_formats() {
    let folder = tempfile::tempdir().unwrap();
    let design = r#"module top;
        reg clk = 0, flag = 0; reg [2:0] state = 0;
        always #5 clk = ~clk;
        always @(posedge clk) begin
          $display("step {%0sstate == %0d}", flag ? "flag, " : "", state);
          flag <= $random; state <= state + 3;
        end
        initial begin $dumpfile(`FILE); $dumpvars; #2000 $finish; end
        endmodule"#;
    save(&folder, "top.v", design);
    for (name, flag) in [("w.vcd", "-vcd"), ("w.fst", "-fst")] {
        let run = |program, args: &[&str]| {
            Command::new(program).args(args).current_dir(&folder).output().unwrap()
        };
        assert!(
            run("iverilog", &[&format!("-DFILE=\"{name}\""), "-o", "top", "top.v"])
                .status
                .success()
        );
        let printed = String::from_utf8(run("vvp", &["top", flag]).stdout).unwrap();
        let steps: String = printed.lines().filter_map(|line| line.strip_prefix("step")).collect();
        let log = read(&[folder.path().join(name)], &ReadOptions::default()).unwrap().log;
        assert_eq!((traces(&log), log.event_count()), (vec![format!("{name}:{steps}")], 200));
    }
}
