// SPDX-License-Identifier: GPL-2.0-only OR MIT

//! `gharial top`: a live view of the CPUs and the busiest tasks.

mod model;
mod view;

use std::io::{self, IsTerminal, Read};
use std::os::fd::AsFd;
use std::time::{Duration, Instant};

use anyhow::{ensure, Result};
use gharial_capture::abi::flags;
use ratatui::backend::TermionBackend;
use ratatui::layout::Rect;
use ratatui::termion::event::Key;
use ratatui::termion::input::TermRead;
use ratatui::termion::raw::IntoRawMode;
use ratatui::termion::screen::IntoAlternateScreen;
use ratatui::{Terminal, TerminalOptions, Viewport};

use crate::counts::Counting;
use crate::events::Selection;
use crate::kernel::{CpuList, Device};
use crate::process::{Wake, Watch};
use crate::{files, options};
use model::Model;

/// The first picture comes early, so that the screen is never long empty.
const FIRST_DELAY: Duration = Duration::from_millis(200);

#[derive(clap::Args)]
pub struct Args {
    /// Events between commas [default: cycles,instructions,cache-misses, if the core has them]
    #[arg(short, long = "event", value_name = "EVENTS")]
    events: Vec<String>,
    /// Watch only these CPUs, such as 0-2,5
    #[arg(short = 'C', long = "cpu", value_name = "CPUS")]
    cpus: Option<CpuList>,
    /// The time between updates
    #[arg(short, long, value_name = "TIME", default_value = "1s", value_parser = options::seconds)]
    delay: Duration,
    /// List interrupt handlers beside the tasks
    #[arg(long)]
    irq: bool,
}

pub fn run(args: Args) -> Result<()> {
    ensure!(
        io::stdin().is_terminal() && io::stdout().is_terminal(),
        "`top` needs a terminal; for a script, use `gharial stat -a -I 1000`"
    );
    let device = Device::reader()?;
    let defaults = ["cycles", "instructions", "cache-misses"];
    let selection = Selection::new(&device, &args.events, &defaults, args.cpus.as_ref())?;
    let mut watch = Watch::new()?;
    let mut counting = Counting::start(&device, &selection, args.delay, |request| {
        request.flags = flags::ON_SWITCH | if args.irq { flags::ON_IRQ } else { 0 };
        request.cpus = args.cpus.clone().unwrap_or_default().mask();
    })?;
    let mut model = Model::new(&selection, &counting)?;

    let screen = io::stdout().into_raw_mode()?.into_alternate_screen()?;
    let viewport = Viewport::Fixed(area());
    let mut terminal =
        Terminal::with_options(TermionBackend::new(screen), TerminalOptions { viewport })?;
    // A console with no second screen still shows the shell's text.
    terminal.clear()?;
    let mut keyboard = files::unbuffered(io::stdin())?;
    let mut due = Instant::now() + args.delay.min(FIRST_DELAY);
    let mut stale = true;
    loop {
        if terminal.get_frame().area() != area() {
            terminal.resize(area())?;
            stale = true;
        }
        if std::mem::take(&mut stale) {
            terminal.draw(|frame| view::draw(frame, &model))?;
        }
        let sleep = due.saturating_duration_since(Instant::now());
        let inputs = [counting.fd(), keyboard.as_fd()];
        match watch.wait(&inputs, sleep.min(counting.rotation.time_left()))? {
            Wake::End => return Ok(()),
            Wake::Input(1) => {
                let mut bytes = [0; 64];
                let length = keyboard.read(&mut bytes)?;
                for key in bytes[..length].keys().flatten() {
                    match key {
                        Key::Char('q' | 'Q') | Key::Ctrl('c') | Key::Esc => return Ok(()),
                        Key::Right | Key::Char('\t' | '>') => model.choose(1),
                        Key::Left | Key::BackTab | Key::Char('<') => model.choose(-1),
                        Key::Char(' ') => model.paused ^= true,
                        _ => {}
                    }
                }
                stale = true;
            }
            _ => {}
        }
        counting.rotate()?;
        let update = due <= Instant::now();
        if update {
            device.checkpoint()?;
        }
        counting.drain(&mut model.gathering)?;
        if update {
            model.update(&counting.owners);
            (due, stale) = (Instant::now() + args.delay, true);
        }
    }
}

/// The terminal's size. A serial console reports none.
fn area() -> Rect {
    let size = ratatui::termion::terminal_size().ok();
    let (width, height) = size
        .filter(|size| size.0 > 0 && size.1 > 0)
        .unwrap_or((80, 24));
    Rect::new(0, 0, width, height)
}
