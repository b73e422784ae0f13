// SPDX-License-Identifier: GPL-2.0-only OR MIT

//! The man page, made from the options' own descriptions.

use std::io::{self, Write};

use clap_mangen::Man;

/// One page for the command and all its subcommands.
pub fn write(mut command: clap::Command, out: &mut impl Write) -> io::Result<()> {
    command = command.disable_help_subcommand(true);
    command.build();
    let page = Man::new(command.clone());
    page.render_title(out)?;
    page.render_name_section(out)?;
    page.render_synopsis_section(out)?;
    page.render_description_section(out)?;
    for subcommand in command
        .get_subcommands()
        .filter(|subcommand| !subcommand.is_hide_set())
    {
        let (page, mut text) = (Man::new(subcommand.clone()), Vec::new());
        page.render_synopsis_section(&mut text)?;
        page.render_description_section(&mut text)?;
        page.render_options_section(&mut text)?;
        writeln!(out, ".SH {}", subcommand.get_name().to_uppercase())?;
        for line in String::from_utf8_lossy(&text).lines() {
            writeln!(
                out,
                "{}",
                if line.starts_with(".SH") { ".PP" } else { line }
            )?;
        }
    }
    page.render_extra_section(out)
}
