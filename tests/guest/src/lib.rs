// SPDX-License-Identifier: GPL-2.0-only OR MIT

//! Runs scripts in ARM guests, through `scripts/vm`.
//!
//! `GHARIAL_KERNEL` names the kernel flavour for tests that ask for none.

use std::path::{Path, PathBuf};
use std::process::{Command, Output};

use tempfile::TempDir;

/// The top of the checkout.
pub fn top() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..")
}

/// How the module holds its counters.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Holding {
    /// perf's driver is not bound.
    Direct,
    /// It is.
    Leased,
}

/// A guest that has not booted yet.
pub struct Vm {
    board: String,
    holding: Holding,
    options: Vec<String>,
}

impl Vm {
    pub fn new(board: &str, holding: Holding) -> Self {
        let kernel = std::env::var("GHARIAL_KERNEL").unwrap_or("default".into());
        let perf = match holding {
            Holding::Direct => "--no-perf-pmu",
            Holding::Leased => "--perf-pmu",
        };
        Self {
            board: board.into(),
            holding,
            options: Vec::new(),
        }
        .with([perf, "--kernel", &kernel])
    }

    /// Adds options of `scripts/vm`.
    pub fn with<'a>(mut self, options: impl IntoIterator<Item = &'a str>) -> Self {
        self.options.extend(options.into_iter().map(String::from));
        self
    }

    /// Runs a shell line, whatever comes of it. `$BOARD` and `$HOLDING` are set, and the
    /// guest scripts are in `/host/scripts/`.
    pub fn try_run(&self, command: &str) -> Run {
        let out = TempDir::new().unwrap();
        let holding = format!("{:?}", self.holding).to_lowercase();
        let output = Command::new(top().join("scripts/vm"))
            .arg(&self.board)
            .args(&self.options)
            .arg("--add")
            .arg(top().join("tests/guest/scripts"))
            .arg("--out")
            .arg(out.path())
            .arg("--")
            .arg(format!(
                "export BOARD={} HOLDING={holding}\n{command}",
                self.board
            ))
            .output()
            .expect("scripts/vm starts");
        Run { output, out }
    }

    /// Runs a shell line that must succeed.
    #[track_caller]
    pub fn run(&self, command: &str) -> Run {
        let run = self.try_run(command);
        print!("{}", run.stdout());
        assert!(
            run.output.status.success(),
            "{}: {}",
            run.output.status,
            run.stderr()
        );
        run
    }

    /// Runs `tests/guest/scripts/NAME.sh`, which must succeed. Arguments may follow the name.
    #[track_caller]
    pub fn script(&self, line: &str) -> Run {
        let (name, arguments) = line.split_once(' ').unwrap_or((line, ""));
        self.run(&format!("sh /host/scripts/{name}.sh {arguments}"))
    }
}

/// What a guest left behind.
pub struct Run {
    pub output: Output,
    out: TempDir,
}

impl Run {
    pub fn stdout(&self) -> String {
        String::from_utf8_lossy(&self.output.stdout).into()
    }

    pub fn stderr(&self) -> String {
        String::from_utf8_lossy(&self.output.stderr).into()
    }

    /// The host's copy of the guest's `/out/NAME`.
    pub fn path(&self, name: &str) -> PathBuf {
        self.out.path().join(name)
    }
}

/// Makes a direct and a leased test of `fn NAME(Vm)` for each board, written with `_` for `-`.
///
/// `plain` stands for every plain board, and `both` for one of each architecture.
#[macro_export]
macro_rules! on_boards {
    ($test:ident: plain) => {
        $crate::on_boards!($test: cortex_a7, cortex_a9, cortex_a15, cortex_a53, cortex_a76,
            neoverse_n2, aarch32_v8);
    };
    ($test:ident: both) => {
        $crate::on_boards!($test: cortex_a15, cortex_a53);
    };
    ($test:ident: $($board:ident),+) => {
        mod $test {
            $(mod $board {
                fn run(holding: $crate::Holding) {
                    let board = stringify!($board).replace('_', "-");
                    super::super::$test($crate::Vm::new(&board, holding));
                }

                #[test]
                fn direct() {
                    run($crate::Holding::Direct);
                }

                #[test]
                fn leased() {
                    run($crate::Holding::Leased);
                }
            })+
        }
    };
}
