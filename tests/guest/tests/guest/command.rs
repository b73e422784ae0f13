// SPDX-License-Identifier: GPL-2.0-only OR MIT

//! The `gharial` command on a board.

mod top;
mod tutorial;

use std::collections::BTreeMap;
use std::path::Path;

use gharial_capture::abi::Kind;
use gharial_capture::{End, Ending, Interval, Owner, Owners, Reader, Sink};
use gharial_guest_tests::{on_boards, Holding, Vm};

/// Shows `visit` each interval of a whole capture, and its owner. None may lack a count or an owner.
fn read(path: &Path, visit: impl FnMut(&Interval, &Owner)) {
    struct Visitor<F>(F);
    impl<F: FnMut(&Interval, &Owner)> Sink for Visitor<F> {
        fn interval(&mut self, interval: &Interval, owners: &Owners) {
            assert!(interval.complete, "{interval:?}");
            self.0(interval, &owners[interval.owner().expect("an owner")]);
        }
    }
    let mut reader = Reader::new(std::fs::File::open(path).unwrap()).unwrap();
    assert!(matches!(
        reader.read(&mut Visitor(visit)),
        Ok(Ending::Whole)
    ));
}

fn text(path: &Path) -> String {
    std::fs::read_to_string(path).expect("a file of valid UTF-8")
}

fn numbers(path: &Path) -> Vec<u64> {
    text(path)
        .split_whitespace()
        .map(|word| word.parse().unwrap())
        .collect()
}

/// The words of the first row of one of `report`'s tables.
fn first_row<'a>(report: &'a str, title: &str) -> Vec<&'a str> {
    let mut lines = report.lines().skip_while(|line| !line.starts_with(title));
    lines.nth(2).expect(title).split_whitespace().collect()
}

fn counts_known_workloads(vm: Vm) {
    let run = vm.with(["--icount"]).script("command-exact");

    let mut tasks = BTreeMap::<u32, u64>::new();
    read(&run.path("pair"), |interval, owner| {
        if owner.name == "spin" {
            *tasks.entry(owner.id).or_default() += interval.deltas[0];
        }
    });
    let mut counts = Vec::from_iter(tasks.into_values());
    counts.sort();
    assert_eq!(counts.len(), 2);
    for (count, truth) in counts.into_iter().zip([150_000_000, 200_000_000]) {
        assert!(count.abs_diff(truth) < truth / 500, "{count} for {truth}");
    }

    let objects = |name| -> Vec<serde_json::Value> {
        text(&run.path(name))
            .lines()
            .map(|line| serde_json::from_str(line).expect(line))
            .collect()
    };
    let instructions = &objects("json")[1];
    assert_eq!(instructions["event"], "instructions:u");
    assert_eq!(instructions["metric-value"], "1.000");
    assert_eq!(instructions["metric-unit"], "insn per cycle");
    let rows = objects("json-rows");
    assert!(rows.iter().any(|row| row["status"] == "estimate"));
    for row in rows {
        assert_eq!(row["cpu"], "0");
        assert!(row["interval"].is_f64());
        assert_eq!(row["status"] == "ok", row["pcnt-running"] == 100.0, "{row}");
    }
}

#[test]
fn counts_known_workloads_on_arm64() {
    counts_known_workloads(Vm::new("cortex-a53", Holding::Leased));
}

#[test]
fn counts_known_workloads_on_arm() {
    counts_known_workloads(Vm::new("cortex-a15", Holding::Direct));
}

fn follows_forks_and_migrations(vm: Vm) {
    vm.with(["--icount", "--smp", "2"]).script("command-roam");
}
on_boards!(follows_forks_and_migrations: cortex_a53);

fn tasks_interrupts_and_idle_add_up_to_value(vm: Vm) {
    let run = vm.script("command-shares");
    for cpus in ["0", "1", "0-1"] {
        // By key, and then for tasks, interrupts and idle.
        let mut sums = BTreeMap::<u16, [u64; 3]>::new();
        read(&run.path(cpus), |interval, owner| {
            assert!(cpus.contains(&interval.stream.to_string()));
            let sort = usize::from(owner.is_irq) + 2 * usize::from(owner.is_idle());
            for (key, delta) in interval.counts() {
                sums.entry(key).or_default()[sort] += delta.unwrap();
            }
        });
        // The cycle counter has the higher key.
        let sums = Vec::from_iter(sums.into_values().rev());
        assert!(sums[0].iter().all(|&sum| sum > 0), "{sums:?}");
        let totals = Vec::from_iter(sums.iter().map(|sums| sums.iter().sum::<u64>()));
        assert_eq!(totals, numbers(&run.path(&format!("{cpus}.values"))));
    }
}
on_boards!(tasks_interrupts_and_idle_add_up_to_value: both);

fn minds_its_manners(vm: Vm) {
    vm.script("command-manners");
}

#[test]
fn minds_its_manners_on_arm64() {
    minds_its_manners(Vm::new("cortex-a53", Holding::Leased));
}

#[test]
fn minds_its_manners_on_arm() {
    minds_its_manners(Vm::new("cortex-a15", Holding::Direct));
}

#[test]
fn the_flight_recorder_names_a_stall() {
    let run = Vm::new("cortex-a53", Holding::Direct)
        .with(["--icount"])
        .script("command-stall");
    let [began_ns, victim] = numbers(&run.path("truth"))[..] else {
        panic!("no truth")
    };
    let report = run.stdout();
    let [time, "0", length, "ms", _, "sluggish", "spin", tid] =
        first_row(&report, "Longest interrupt")[..]
    else {
        panic!("the longest interrupt is another");
    };
    assert!((time.parse::<f64>().unwrap() * 1e9 - began_ns as f64).abs() < 10_000.0);
    assert!((2.0..2.02).contains(&length.parse::<f64>().unwrap()));
    assert_eq!(tid, victim.to_string());
    assert!(report.contains("deadline missed") && !report.contains("too early"));

    let mut kept_ns = 0;
    read(&run.path("window"), |interval, _| {
        kept_ns += interval.duration_ns()
    });
    assert!((299_000_000..600_000_000).contains(&kept_ns), "{kept_ns}");
}

#[test]
fn samples_every_so_many_events() {
    let run = Vm::new("cortex-a53", Holding::Leased)
        .with(["--icount"])
        .script("command-overflow");
    let (mut total, mut samples) = (0, 0_u64);
    read(&run.path("capture"), |interval, _| {
        total += interval.deltas[0];
        samples += u64::from(interval.end == End::Sample(Kind::Overflow));
    });
    assert!(
        total >= 50_000_000 && samples.abs_diff(total / 500_000) <= 1,
        "{samples} in {total}"
    );
    assert!(first_row(&run.stdout(), "Functions").ends_with(&["spin", "spin", "spin_loop"]));
}

#[test]
fn hostile_names_stay_text() {
    let run = Vm::new("cortex-a53", Holding::Direct).script("command-names");
    for name in ["record", "stat", "report", "csv"] {
        let output = text(&run.path(name));
        assert!(
            !output.contains(|c: char| c.is_control() && c != '\n'),
            "{name}: {output:?}"
        );
        assert!(output.contains("[2J"), "{name}: {output}");
    }
    let rows = csv::Reader::from_path(run.path("csv"))
        .unwrap()
        .into_records();
    let names = Vec::from_iter(rows.map(|row| row.unwrap()[4].to_string()));
    for wanted in ["'=1+1,\"a\"", "<script>"] {
        assert!(names.iter().any(|name| name == wanted), "{wanted}");
    }
}

#[test]
fn stat_shows_each_core_type() {
    Vm::new("big-little", Holding::Direct).script("command-big-little");
}

#[test]
fn a_bus_event_belongs_to_no_task() {
    Vm::new("psycho", Holding::Direct).script("command-bus");
}

fn doctor_says(vm: Vm, words: &str) {
    let run = vm.try_run("insmod /gharial.ko; gharial doctor");
    assert_eq!(run.output.status.code(), Some(1), "{}", run.stderr());
    assert!(run.stdout().contains(words), "{}", run.stdout());
}

#[test]
fn doctor_finds_no_pmu() {
    let vm = Vm::new("cortex-a53", Holding::Leased).with(["--cpu", "pmu=off"]);
    doctor_says(vm, "needs its PMU turned on");
}

#[test]
fn doctor_finds_frozen_counters() {
    let vm = Vm::new("cortex-a9", Holding::Direct).with(["--machine", "secure=on"]);
    doctor_says(vm, "firmware");
}
