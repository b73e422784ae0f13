// SPDX-License-Identifier: GPL-2.0-only OR MIT

//! `gharial top`, in tmux.

use std::process::Command;
use std::time::{Duration, Instant};

use tempfile::TempDir;

/// A tmux server of our own, with an interactive guest in its one pane.
struct Tmux(TempDir);

impl Tmux {
    fn boot(board: &str) -> Self {
        let tmux = Self(TempDir::new().unwrap());
        let vm = gharial_guest_tests::top().join("scripts/vm");
        let size = ["-x", "100", "-y", "24"];
        tmux.run(
            &[
                &["new-session", "-d"],
                &size[..],
                &[vm.to_str().unwrap(), board],
            ]
            .concat(),
        );
        tmux.until_text("~ #");
        tmux
    }

    fn command(&self, arguments: &[&str]) -> Command {
        let mut command = Command::new("tmux");
        command
            .args(["-u", "-f", "/dev/null", "-S"])
            .arg(self.0.path().join("socket"))
            .args(arguments);
        command
    }

    fn run(&self, arguments: &[&str]) -> String {
        let output = self.command(arguments).output().expect("tmux starts");
        assert!(output.status.success(), "{output:?}");
        String::from_utf8(output.stdout).unwrap()
    }

    fn enter(&self, line: &str) {
        self.run(&["send-keys", line, "Enter"]);
    }

    /// Waits until the screen's lines satisfy a condition.
    fn until(&self, what: &str, condition: impl Fn(&[&str]) -> bool) {
        let deadline = Instant::now() + Duration::from_secs(180);
        loop {
            let screen = self.run(&["capture-pane", "-p"]);
            if condition(&Vec::from_iter(screen.lines())) {
                return println!("{screen}");
            }
            assert!(Instant::now() < deadline, "never saw {what}:\n{screen}");
            std::thread::sleep(Duration::from_millis(100));
        }
    }

    fn until_text(&self, text: &str) {
        self.until(text, |lines| lines.iter().any(|line| line.contains(text)));
    }
}

impl Drop for Tmux {
    fn drop(&mut self) {
        self.command(&["kill-server"]).output().ok();
    }
}

#[test]
fn shows_the_busy_cpu_and_its_task() {
    let tmux = Tmux::boot("cortex-a53");
    tmux.enter(r#"insmod /gharial.ko; stty cols 100 rows 24; name=$(printf './hog\033[2J\377')"#);
    tmux.enter(r#"printf '#!/bin/sh\nwhile :; do :; done' >"$name"; chmod +x "$name""#);
    tmux.enter(r#"taskset 2 "$name" & taskset 1 dd if=/dev/zero of=/dev/null bs=1M &"#);
    tmux.enter("gharial top -d 200ms -e cycles:u,cycles:k; echo status $? enable $(cat /sys/kernel/gharial/enable)");
    let bars = |line: &str| line.chars().filter(|c| ('▅'..='█').contains(c)).count();
    tmux.until("the hog on CPU 1", |lines| {
        let (cpu0, cpu1, first_task) = (lines[3], lines[4], lines[7]);
        cpu1.contains("100.0%")
            && bars(cpu1) >= 5
            && bars(cpu0) < 3
            && first_task.contains(r"hog\x1b[2J\xff")
    });

    // The next event is the cycles in the kernel.
    tmux.run(&["send-keys", "Right"]);
    tmux.until("another order", |lines| lines[7].contains(" dd "));
    tmux.run(&["send-keys", "Space"]);
    tmux.until_text("paused");
    tmux.run(&["send-keys", "q"]);
    tmux.until_text("status 0 enable 0");
    // The terminal echoes again, once the shell's own line editor has let go of it.
    tmux.enter("echo reading; cat");
    tmux.until("cat", |lines| lines.contains(&"reading"));
    tmux.enter("twice");
    tmux.until("an echo", |lines| {
        lines.iter().filter(|line| line.ends_with("twice")).count() == 2
    });
}

/// The rates in the row of a CPU or of the bus.
fn rates(lines: &[&str], row: &str) -> usize {
    let mut rows = lines.iter().map(|line| line.split_whitespace());
    let words = rows.find_map(|mut words| (words.next() == Some(row)).then_some(words));
    words.map_or(0, |words| {
        words.filter(|word| ["k", "M", "G"].contains(word)).count()
    })
}

/// Runs `top` beside endless work on CPU 1.
fn watch_work(board: &str, events: &str) -> Tmux {
    let tmux = Tmux::boot(board);
    tmux.enter("insmod /gharial.ko; taskset 2 sh -c 'while :; do board work 9; done' >/dev/null &");
    tmux.enter(&format!("gharial top -e {events}; echo status $?"));
    tmux
}

#[test]
fn marks_the_rates_of_conflicting_events_as_estimates() {
    let tmux = watch_work("scorpion-mp", "ICACHE_ACCESS,ICACHE_CACHEREQ_L2");
    tmux.until("two estimates", |lines| {
        rates(lines, "1") == 2
            && lines[0].contains("~ estimated")
            && lines[4].matches('~').count() == 2
    });
    tmux.run(&["send-keys", "q"]);
    tmux.until_text("status 0");
}

#[test]
fn gives_a_bus_event_a_row_of_its_own() {
    let tmux = watch_work("psycho", "cycles,SDVRA");
    tmux.until("a rate each", |lines| {
        rates(lines, "1") == 1 && rates(lines, "bus") == 1
    });
    tmux.run(&["send-keys", "Right", "q"]);
    tmux.until_text("status 0");
}
