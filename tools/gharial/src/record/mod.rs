// SPDX-License-Identifier: GPL-2.0-only OR MIT

//! `gharial record`: writes the rings to a capture file.

mod describe;
mod progress;
mod setup;
mod target;
mod window;

use std::ffi::OsString;
use std::io::{self, IsTerminal};
use std::os::fd::AsFd;
use std::path::PathBuf;
use std::time::Duration;

use anyhow::Result;
use gharial_capture::abi::{flags, MAX_TICK_HZ};
use gharial_capture::{Info, Writer};

use crate::kernel::{now_ns, Capture, CpuList, Device};
use crate::number::short;
use crate::process::{self, Priority, Wake, Watch};
use crate::symbols::Collector;
use crate::{files, options};
use progress::Progress;
use target::Target;
use window::Window;

#[derive(clap::Args)]
pub struct Args {
    /// Events between commas [default: the counters enabled in /sys/kernel/gharial, or else
    /// cycles,instructions]
    #[arg(short, long = "event", value_name = "EVENTS")]
    events: Vec<String>,
    /// Timer samples a second on each CPU [default: 1000, if nothing else takes samples]
    #[arg(short = 'F', long = "freq", value_name = "HZ", value_parser = options::number(1..=MAX_TICK_HZ))]
    frequency: Option<u32>,
    /// Take a sample, with the program counter, every so many events
    #[arg(short, long, value_name = "N", requires = "events", value_parser = options::number(1..=i32::MAX as u32))]
    count: Option<u32>,
    /// Take a sample at each context switch, so that each task's counts are exact
    #[arg(long)]
    switch: bool,
    /// Charge interrupt handlers to their own names; implies --switch
    #[arg(long)]
    irq: bool,
    /// Add the program counter to timer samples, to find functions
    #[arg(long)]
    pc: bool,
    /// Record only these CPUs, such as 0-2,5
    #[arg(short = 'C', long = "cpu", value_name = "CPUS")]
    cpus: Option<CpuList>,
    /// Record the whole machine, as it always does; for those used to perf
    #[arg(short, long = "all-cpus", hide = true)]
    all: bool,
    /// Keep only the latest TIME, such as 2s, and save it on SIGUSR2 and at the end
    #[arg(long, value_name = "TIME", value_parser = options::seconds)]
    last: Option<Duration>,
    /// The capture file, or - for standard output
    #[arg(short, long, value_name = "FILE", default_value = files::DEFAULT_CAPTURE)]
    output: PathBuf,
    /// Replace the file if it exists
    #[arg(short, long)]
    force: bool,
    /// Show the live line even where standard error is no terminal, as over ssh
    #[arg(long)]
    progress: bool,
    /// Print only warnings and errors
    #[arg(short, long, conflicts_with = "progress")]
    quiet: bool,
    /// Record the machine while this command runs. With none, record until Ctrl-C
    #[arg(trailing_var_arg = true, value_hint = clap::ValueHint::CommandWithArguments)]
    command: Vec<OsString>,
}

impl Args {
    fn flags(&self) -> u32 {
        let flag = |wanted, flag| if wanted { flag } else { 0 };
        flag(self.switch || self.irq, flags::ON_SWITCH)
            | flag(self.irq, flags::ON_IRQ)
            | flag(self.pc, flags::WITH_PC)
    }
}

struct Recorder<'a> {
    args: &'a Args,
    capture: Capture,
    streams: Vec<u32>,
    info: Info,
    symbols: Option<Collector>,
    watch: Watch,
    progress: Progress,
}

/// Returns the command's exit status.
pub fn run(args: Args) -> Result<u8> {
    let device = Device::reader()?;
    let target = Target::open(&args.output, args.force)?;
    let mut watch = Watch::new()?;
    let symbols = setup::wants_pcs(&args)?.then(Collector::new);
    let priority = Priority::raise();
    let (capture, info) = setup::start(&args, device)?;
    let live = args.progress || (!args.quiet && io::stderr().is_terminal());
    let progress = Progress::new(live, capture.joined)?;
    if let Some(mut command) = process::command(&args.command) {
        if target.is_stdout() {
            command.stdout(io::stderr());
        }
        watch.spawn(command, &priority, None)?;
    }
    let streams = capture.streams();
    let mut recorder = Recorder {
        args: &args,
        capture,
        streams,
        info,
        symbols,
        watch,
        progress,
    };
    match args.last {
        None => recorder.keep_all(&target)?,
        Some(length) => recorder.keep_last(&target, length)?,
    }
    recorder.progress.warn()?;
    let Recorder {
        mut watch, capture, ..
    } = recorder;
    drop((capture, priority));
    watch.exit_status()
}

impl Recorder<'_> {
    /// Sleeps, and then stops the capture if it is time to.
    fn wait(&mut self) -> Result<Wake> {
        // Functions have to be named while their processes are still there.
        let limit = Duration::from_millis(if self.symbols.is_some() { 100 } else { 500 });
        let wake = self.watch.wait(&[self.capture.device.as_fd()], limit)?;
        if wake == Wake::End {
            self.capture.device.finish()?;
        }
        Ok(wake)
    }

    fn keep_all(&mut self, target: &Target) -> Result<()> {
        let explain = |error| target.explain(error);
        let writer = target
            .begin()
            .and_then(|file| Writer::new(file, &self.info));
        let mut writer = writer.map_err(explain)?;
        let mut wake = Wake::Work;
        while wake != Wake::End {
            wake = self.wait()?;
            self.capture.drain(|lane, words| {
                if let Some(symbols) = &mut self.symbols {
                    symbols.observe(self.streams[lane], words);
                    writer.symbols(&symbols.take_new()).map_err(explain)?;
                }
                writer.data(self.streams[lane], words).map_err(explain)
            })?;
            self.progress.update(writer.bytes())?;
        }
        let line = self.progress.line(writer.bytes())?;
        writer
            .finish()
            .and_then(|_| target.sync())
            .map_err(explain)?;
        self.announce(format!("wrote {}: {line}", target.name()));
        Ok(())
    }

    fn keep_last(&mut self, first: &Target, length: Duration) -> Result<()> {
        let memory = nix::sys::sysinfo::sysinfo()?.ram_total();
        let limit = (memory / 4).min(usize::MAX as u64 / 4) as usize;
        let mut window = Window::new(self.streams.len(), length.as_nanos() as u64, limit);
        let mut saved = false;
        loop {
            let wake = self.wait()?;
            // A pipe can take only one capture.
            let last = wake == Wake::End || (wake == Wake::Save && !first.is_file());
            match wake {
                Wake::Save if last => self.capture.device.finish()?,
                Wake::Save => self.capture.device.checkpoint()?,
                _ => {}
            }
            let end_ns = now_ns();
            self.capture.drain(|lane, words| {
                if let Some(symbols) = &mut self.symbols {
                    symbols.observe(self.streams[lane], words);
                    symbols.forget_before(window.start_ns(end_ns).saturating_sub(1_000_000_000));
                }
                window.push(lane, words, now_ns())
            })?;
            self.progress.update(window.bytes as u64)?;
            if matches!(wake, Wake::Save | Wake::End) {
                let next = std::mem::replace(&mut saved, true)
                    .then(|| first.next())
                    .transpose()?;
                self.save(&window, next.as_ref().unwrap_or(first), end_ns)?;
            }
            if last {
                return Ok(());
            }
        }
    }

    fn save(&mut self, window: &Window, target: &Target, end_ns: u64) -> Result<()> {
        let write = || {
            let info = Info {
                window: true,
                ..self.info.clone()
            };
            let mut writer = Writer::new(target.begin()?, &info)?;
            writer.symbols(
                &self
                    .symbols
                    .as_ref()
                    .map(Collector::all)
                    .unwrap_or_default(),
            )?;
            window.write(&mut writer, &self.streams, end_ns)?;
            let bytes = writer.bytes();
            writer.finish().and_then(|_| target.sync()).map(|()| bytes)
        };
        let bytes = write().map_err(|error| target.explain(error))?;
        self.announce(format!(
            "saved the latest window in {}: {}B",
            target.name(),
            short(bytes as f64)
        ));
        if window.is_short(end_ns) {
            crate::say(
                "that is less than --last asks for, which would take over a quarter of the memory",
            );
        }
        Ok(())
    }

    fn announce(&mut self, text: String) {
        self.progress.erase();
        if !self.args.quiet {
            crate::say(text);
        }
    }
}
